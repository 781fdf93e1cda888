import { FilePen } from 'lucide-react'
import { type ReactNode, type SyntheticEvent, use } from 'react'
import { Refusal } from '../../../shared/errors.ts'
import type { Source } from '../../../shared/items.ts'
import { methods } from '../../../shared/methods.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { appState } from '../../state/appState.ts'
import { openInEditor } from '../../state/terminalPane.ts'
import { ActingThread } from '../../state/threads.ts'
import { IconButton } from '../Button.tsx'
import type { FileLine } from './fileLines.ts'

export function FileLink({ target, children }: { target: FileLine; children: ReactNode }) {
  const threadId = use(ActingThread)
  if (!threadId) return children
  const open = () => showFailure(openInEditor(threadId, target.path, target.line))
  return (
    <button type="button" className="file-link" title={`Open ${target.path} in the editor`} onClick={open}>
      {children}
    </button>
  )
}

export function OpenFile({ target }: { target: FileLine }) {
  const threadId = use(ActingThread)
  if (!threadId) return null
  const open = () => showFailure(openInEditor(threadId, target.path, target.line))
  return <IconButton icon={FilePen} label="Open in the editor" onClick={open} />
}

export function WebLink({ url, children }: { url: string; children: ReactNode }) {
  if (!isWebLink(url)) return <span title={url}>{children}</span>
  function open(event: SyntheticEvent): void {
    event.preventDefault()
    showFailure(openOutside(url))
  }
  return (
    <a href={url} title={url} target="_blank" rel="noopener noreferrer" onClick={open}>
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
          {title && isWebLink(url) && <small className="fixed soft">{new URL(url).host}</small>}
        </li>
      ))}
    </ul>
  )
}

const isWebLink = (url: string) => methods['link/open'].params.safeParse({ url }).success

export async function openOutside(url: string): Promise<void> {
  if (!isWebLink(url)) throw new Refusal('Only http and https links are opened.')
  if (appState().setup.host === 'desktop') await call('link/open', { url })
  else window.open(url, '_blank', 'noopener,noreferrer')
}
