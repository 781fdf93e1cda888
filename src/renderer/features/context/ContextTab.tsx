import { ChevronRight, Layers } from 'lucide-react'
import { memo, type ReactNode, useState } from 'react'
import type { Step, StepContext } from '../../../shared/context.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { limits } from '../../../shared/limits.ts'
import type { Thread } from '../../../shared/threads.ts'
import { showFailure, call, useAnswer, useCall } from '../../connection/calls.ts'
import { useThread } from '../../state/threadState.ts'
import { Button, Pager } from '../../ui/Button.tsx'
import { Dropdown } from '../../ui/Form.tsx'
import { costOf, counted, formatCount, formatShare } from '../../ui/format.ts'
import { Empty, Problem } from '../../ui/Status.tsx'
import { type PlacedPart, sectionLooks, sectionsOf, stretchesOf, tokensIn } from './sections.ts'
import './context.css'

/** A longer section is folded into ranges of this many parts, so that only what is opened is on the page. */
const RANGE = 100
const PREVIEW_CHARS = 120

/** One part opens to its text, and several to a row for each, or for each range of them. */
function Fold({ request, parts, children }: { request: StepContext; parts: PlacedPart[]; children: ReactNode }) {
  const [open, setOpen] = useState(false)
  const tokens = tokensIn(parts)
  const only = parts.length === 1 ? parts[0] : undefined
  const lastCached = parts.findIndex(({ place }) => place === request.cachedParts - 1)
  return (
    <li>
      <button type="button" className="context-row row hoverable" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight className="chevron soft" />
        {children}
        <span className="end">{formatCount(tokens)}</span>
        <span className="context-share fixed soft">{formatShare(tokens, request.tokens)}</span>
      </button>
      {open && (only ? <Text part={only} /> : <ul className="context-parts">{rowsOf(request, parts)}</ul>)}
      {lastCached >= 0 && (only || !open) && (
        <small className="context-cached divider row good">
          The cached prefix ends {lastCached === parts.length - 1 ? 'here' : 'inside the row above'}
        </small>
      )}
    </li>
  )
}

function Text({ part: { text, cut } }: { part: PlacedPart }) {
  return (
    <pre className="context-text box sunken scrolls prose">
      {text || <i className="soft">It has no text.</i>}
      {cut && <i className="soft">{'\n'}The rest was sent, but is not shown.</i>}
    </pre>
  )
}

function rowsOf(request: StepContext, parts: PlacedPart[]): ReactNode {
  if (parts.length <= RANGE) {
    return parts.map((part) => (
      <Fold key={part.place} request={request} parts={[part]}>
        <span className="clip">
          {part.label} <span className="soft">{part.text.slice(0, PREVIEW_CHARS)}</span>
        </span>
      </Fold>
    ))
  }
  const starts = Array.from({ length: Math.ceil(parts.length / RANGE) }, (_, index) => index * RANGE)
  return starts.map((start) => (
    <Fold key={start} request={request} parts={parts.slice(start, start + RANGE)}>
      Parts {formatCount(start + 1)} to {formatCount(Math.min(parts.length, start + RANGE))}
    </Fold>
  ))
}

function Summary({ request: { model, tokens, usage, parts } }: { request: StepContext }) {
  const cached = usage?.cachedInputTokens ?? 0
  return (
    <div className="context-summary grid">
      <p className="row">
        <b className="fixed">
          {usage?.inputTokens ? '' : 'About '}
          {counted(tokens, 'token')}
        </b>
        <small className="soft clip">{usage ? `${model} · ${costOf(usage)}` : model}</small>
      </p>
      <div className="context-bar">
        {stretchesOf(parts).map(({ section, tokens: flexGrow }, index) => {
          const { name, colour } = sectionLooks[section]
          return <span key={index} title={name} style={{ flexGrow, background: colour }} />
        })}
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

const Request = memo(function Request({ request }: { request: StepContext }) {
  return (
    <>
      <Summary request={request} />
      <ul className="context-sections" aria-label="Sections">
        {sectionsOf(request.parts).map(({ section, parts }) => (
          <Fold key={section} request={request} parts={parts}>
            <span className="context-swatch fixed" style={{ background: sectionLooks[section].colour }} />
            <span className="clip">
              {sectionLooks[section].name}{' '}
              {parts.length > 1 && <small className="soft">{counted(parts.length, 'part')}</small>}
            </span>
          </Fold>
        ))}
      </ul>
      <small className="context-hint block soft">
        {request.usage?.inputTokens
          ? 'The server counts only the whole request. Each part’s tokens are its share of that total, by size.'
          : 'The server has not counted this request, so all tokens are estimated by size.'}
      </small>
    </>
  )
})

/** The thread's steps that have been loaded, newest first. */
function useSteps({ id: threadId, state }: Thread) {
  const [steps, setSteps] = useState<Step[]>([])
  const [complete, setComplete] = useState(false)
  const changes = useThread(threadId, (loaded) => loaded.steps)

  async function load(before: number | null): Promise<Step[]> {
    const page = await call('context/steps', { threadId, before })
    setSteps((known) => {
      const byNumber = new Map([...known, ...page].map((step) => [step.step, step]))
      return [...byNumber.values()].toSorted((a, b) => b.step - a.step)
    })
    if (before !== null && page.length < limits.stepsPerPage) setComplete(true)
    return page
  }

  const { latest, problem } = useAnswer(`${state} ${changes}`, () => load(null))
  return {
    steps,
    problem,
    empty: latest?.length === 0,
    hasEarlier: !complete && steps.length >= limits.stepsPerPage,
    loadEarlier: () => load(steps.at(-1)?.step ?? null),
  }
}

/** A step is read when it is chosen, and once more when the server has counted it. */
function StepRequest({ threadId, step: { step, turnId, usage } }: { threadId: ThreadId; step: Step }) {
  const { latest, waiting, problem } = useCall('context/read', { threadId, step }, [turnId, usage !== null])
  return (
    <div className="scrolls" aria-busy={waiting}>
      <Problem message={problem} />
      {latest && <Request request={latest} />}
    </div>
  )
}

export function ContextTab({ thread }: { thread: Thread }) {
  const { steps, problem, empty, hasEarlier, loadEarlier } = useSteps(thread)
  const [pinned, setPinned] = useState<number | null>(null)
  const index = pinned === null ? 0 : steps.findIndex(({ step }) => step === pinned)
  const shown = steps[index]
  const pin = (at: number) => setPinned(steps[at]?.step ?? null)
  const options = steps.map(({ step }) => ({ value: step, label: `Step ${step}` }))

  return (
    <aside className="context-pane pane tabular" aria-label="Context">
      <header className="inspector-tools line-below row fixed gap-2">
        <small className="clip soft">What the model sees</small>
        <div className="context-steps row end gap-2">
          {hasEarlier && (
            <Button look="quiet" title="Add earlier steps to the list" onClick={() => showFailure(loadEarlier())}>
              Load earlier
            </Button>
          )}
          {shown && (
            <Pager
              noun="step"
              onPrevious={index < steps.length - 1 && (() => pin(index + 1))}
              onNext={index !== 0 && (() => pin(index - 1))}
            >
              <Dropdown
                aria-label="Step"
                options={[{ value: null, label: `Latest (step ${steps[0]?.step})` }, ...options]}
                value={pinned}
                onChange={setPinned}
              />
            </Pager>
          )}
        </div>
      </header>
      <Problem message={problem} />
      {shown && <StepRequest threadId={thread.id} step={shown} />}
      {empty && (
        <Empty icon={Layers} title="No requests yet">
          Each request to the model will show here, part by part.
        </Empty>
      )}
    </aside>
  )
}
