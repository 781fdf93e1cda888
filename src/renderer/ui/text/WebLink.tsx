import type { ReactNode } from 'react'
import type { Source } from '../../../shared/items.ts'
import { attempt } from '../../connection/problems.ts'
import { isWebLink, openOutside } from '../../state/links.ts'

export function WebLink({ url, children }: { url: string; children: ReactNode }) {
  if (!isWebLink(url)) return <span title={url}>{children}</span>
  return (
    <a
      href={url}
      title={url}
      target="_blank"
      rel="noopener noreferrer"
      onClick={(event) => {
        event.preventDefault()
        attempt(openOutside(url))
      }}
    >
      {children}
    </a>
  )
}

/** A title is the page's own claim, so the host stands beside it. */
export function Sources({ sources }: { sources: Source[] }) {
  return (
    <ul className="sources" aria-label="Sources">
      {sources.map(({ url, title }, index) => (
        <li key={index} className="row">
          <span className="clip">
            <WebLink url={url}>{title || url}</WebLink>
          </span>
          {title && isWebLink(url) && <small className="step-mark soft">{new URL(url).host}</small>}
        </li>
      ))}
    </ul>
  )
}
