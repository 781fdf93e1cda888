import { ChevronRight } from 'lucide-react'
import { memo, type ReactNode, useState } from 'react'
import type { StepContext } from '../../../shared/context.ts'
import { counted, formatCount, formatShare, costOf } from '../../ui/numbers.ts'
import { type PlacedPart, sectionNames, sectionsOf, stretchesOf, tokensIn } from './sections.ts'

/** A longer section is folded into ranges of this many parts, so that only what is opened is on the page. */
const RANGE = 100
const PREVIEW_CHARS = 120

interface PartsProps {
  request: StepContext
  parts: PlacedPart[]
}

interface FoldProps extends PartsProps {
  title: ReactNode
  /** Has no rows of its own that could show where the cached prefix ends. */
  leaf?: boolean
  children: ReactNode
}

function Fold({ request, parts, title, leaf = false, children }: FoldProps) {
  const [open, setOpen] = useState(false)
  const tokens = tokensIn(parts)
  const lastCached = parts.findIndex(({ place }) => place === request.cachedParts - 1)
  return (
    <li>
      <button type="button" className="context-row row" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight className="chevron soft" />
        {title}
        <span className="end">{formatCount(tokens)}</span>
        <span className="context-share soft">{formatShare(tokens, request.tokens)}</span>
      </button>
      {open && children}
      {lastCached >= 0 && (leaf || !open) && (
        <small className="context-cached divider row good">
          The cached prefix ends {lastCached === parts.length - 1 ? 'here' : 'inside the row above'}
        </small>
      )}
    </li>
  )
}

function Text({ part: { text, cut } }: { part: PlacedPart }) {
  return (
    <pre className="context-text prose">
      {text || <i className="soft">It has no text.</i>}
      {cut && <i className="soft">{'\n'}The rest was sent, but is not shown.</i>}
    </pre>
  )
}

function Parts({ request, parts }: PartsProps) {
  return (
    <ul className="context-parts">
      {parts.map((part) => (
        <Fold
          key={part.place}
          leaf
          request={request}
          parts={[part]}
          title={
            <span className="clip">
              {part.label} <span className="soft">{part.text.slice(0, PREVIEW_CHARS)}</span>
            </span>
          }
        >
          <Text part={part} />
        </Fold>
      ))}
    </ul>
  )
}

function Section({ request, parts }: PartsProps) {
  const [first] = parts
  if (first && parts.length === 1) return <Text part={first} />
  if (parts.length <= RANGE) return <Parts request={request} parts={parts} />
  return (
    <ul className="context-parts">
      {Array.from({ length: Math.ceil(parts.length / RANGE) }, (_, index) => {
        const start = index * RANGE
        const range = parts.slice(start, start + RANGE)
        const title = `Parts ${formatCount(start + 1)} to ${formatCount(start + range.length)}`
        return (
          <Fold key={start} request={request} parts={range} title={title}>
            <Parts request={request} parts={range} />
          </Fold>
        )
      })}
    </ul>
  )
}

function Summary({ request: { model, tokens, usage, parts } }: { request: StepContext }) {
  const cached = usage?.cachedInputTokens ?? 0
  return (
    <div className="context-summary">
      <p className="row">
        <b className="step-mark">
          {usage?.inputTokens ? '' : 'About '}
          {counted(tokens, 'token')}
        </b>
        <small className="soft clip">{usage ? `${model} · ${costOf(usage)}` : model}</small>
      </p>
      <div className="context-bar">
        {stretchesOf(parts).map((stretch, index) => (
          <span
            key={index}
            data-section={stretch.section}
            title={sectionNames[stretch.section]}
            style={{ flexGrow: stretch.tokens }}
          />
        ))}
      </div>
      {cached > 0 && <div className="context-prefix" style={{ width: `${(100 * cached) / tokens}%` }} />}
      {usage && (
        <small className={cached > 0 ? 'good' : 'soft'}>
          {cached > 0
            ? `The first ${formatCount(cached)} (${formatShare(cached, tokens)}) came from the cache.`
            : 'Nothing came from the cache.'}
        </small>
      )}
    </div>
  )
}

export const Request = memo(function Request({ request }: { request: StepContext }) {
  return (
    <>
      <Summary request={request} />
      <ul className="context-sections" aria-label="Sections">
        {sectionsOf(request.parts).map(({ section, parts }) => (
          <Fold
            key={section}
            leaf={parts.length === 1}
            request={request}
            parts={parts}
            title={
              <>
                <span className="context-swatch" data-section={section} />
                <span className="clip">
                  {sectionNames[section]}{' '}
                  {parts.length > 1 && <small className="soft">{counted(parts.length, 'part')}</small>}
                </span>
              </>
            }
          >
            <Section request={request} parts={parts} />
          </Fold>
        ))}
      </ul>
      <small className="context-aside soft">
        {request.usage?.inputTokens
          ? 'The server counts only the whole request. Each part’s tokens are its share of that total, by size.'
          : 'The server has not counted this request, so all tokens are estimated by size.'}
      </small>
    </>
  )
})
