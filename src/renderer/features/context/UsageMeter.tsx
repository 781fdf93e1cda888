import { useState } from 'react'
import { Refusal } from '../../../shared/errors.ts'
import { formatDollars, type Usage } from '../../../shared/models.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call, useAction } from '../../connection/calls.ts'
import { Button } from '../../ui/Button.tsx'
import { Field, Form } from '../../ui/Form.tsx'
import { costOf, formatCount, formatRoughly, formatShare } from '../../ui/format.ts'
import { Popup } from '../../ui/Menu.tsx'
import { Problem } from '../../ui/Status.tsx'
import './context.css'

function dollarsIn(text: string): number {
  const dollars = Number(/^\$?(\d*\.?\d+)$/.exec(text.trim())?.[1])
  if (dollars > 0) return dollars
  throw new Refusal('Type an amount of dollars above zero, such as 2.50.')
}

function SpendingLimit({ thread: { id: threadId, spendingLimit: limit } }: { thread: Thread }) {
  const [typed, setTyped] = useState('')
  const { busy, problem, run } = useAction()
  const set = (dollars: number | null) =>
    call('thread/setSpendingLimit', { threadId, dollars }).then(() => setTyped(''))
  return (
    <Form onSubmit={() => run(async () => set(dollarsIn(typed)))}>
      <Field
        problem={problem}
        label="Spending limit"
        inputMode="decimal"
        placeholder={limit ? formatDollars(limit.dollars) : 'In dollars'}
        hint={
          limit
            ? `A turn pauses once the thread has cost ${formatDollars(limit.from + limit.dollars)}.`
            : 'None. With one, a turn pauses once the thread has cost that much.'
        }
        value={typed}
        onChange={setTyped}
        verb="Set"
        busy={busy}
      >
        {limit && (
          <Button disabled={busy} onClick={() => run(() => set(null))}>
            Clear
          </Button>
        )}
      </Field>
    </Form>
  )
}

const NEARLY_FULL = 0.8

function Gauge({ context }: Pick<Thread, 'context'>) {
  if (!context?.window) return null
  const share = Math.min(1, context.tokens / context.window)
  return (
    <span className={share < NEARLY_FULL ? 'gauge accent' : 'gauge warn'}>
      <span style={{ width: `${100 * share}%` }} />
    </span>
  )
}

function briefly({ tokens, window }: NonNullable<Thread['context']>): string {
  return window ? `${formatShare(tokens, window)} of context` : `${formatRoughly(tokens)} tokens`
}

function fully(context: Thread['context']): string {
  if (!context) return 'Not counted yet.'
  const tokens = formatCount(context.tokens)
  return context.window ? `${tokens} of ${formatCount(context.window)} tokens` : `${tokens} tokens, window unknown`
}

function Fill({ thread: { id: threadId, context, state }, onCompact }: { thread: Thread; onCompact: () => void }) {
  const { busy, problem, run } = useAction()
  return (
    <div className="grid">
      <div className="row">
        <div className="fill">
          <h2>Context</h2>
          <small className="soft">{fully(context)}</small>
        </div>
        <Button
          disabled={busy || state === 'running' || state === 'new'}
          title="Replace the model’s history with a summary"
          onClick={() => run(() => call('thread/compact', { threadId }).then(onCompact))}
        >
          Compact now
        </Button>
      </div>
      <Gauge context={context} />
      <Problem message={problem} />
    </div>
  )
}

function Totals({ usage }: { usage: Usage }) {
  const { inputTokens, cachedInputTokens, outputTokens, unpriced } = usage
  return (
    <div className="grid">
      <h2>The whole thread</h2>
      <dl className="facts tabular">
        <dt>Input tokens</dt>
        <dd>{formatCount(inputTokens)}</dd>
        <dt>Cache hits</dt>
        <dd>
          {formatCount(cachedInputTokens)} ({formatShare(cachedInputTokens, inputTokens)})
        </dd>
        <dt>Output tokens</dt>
        <dd>{formatCount(outputTokens)}</dd>
        <dt>Cost</dt>
        <dd>{unpriced && usage.dollars === 0 ? 'unknown' : costOf(usage)}</dd>
      </dl>
      {unpriced && (
        <small className="soft">
          Requests whose price is unknown are not in the cost, and a limit refuses them. Give a model’s price under{' '}
          <code>[model_prices]</code> in config.toml.
        </small>
      )}
    </div>
  )
}

export function UsageMeter({ thread }: { thread: Thread }) {
  const [open, setOpen] = useState(false)
  const { context, usage } = thread
  const summary = context ? `${briefly(context)} · ${costOf(usage)}` : costOf(usage)
  const meter = (
    <button type="button" className="button button-quiet usage-meter tabular" aria-label={`Usage: ${summary}`}>
      <Gauge context={context} />
      <span>
        {context && <span className="thread-wide">{briefly(context)} · </span>}
        {costOf(usage)}
      </span>
    </button>
  )
  return (
    <Popup trigger={meter} open={open} onOpenChange={setOpen} label="Usage" side="bottom" align="end">
      <Fill thread={thread} onCompact={() => setOpen(false)} />
      <Totals usage={usage} />
      <SpendingLimit thread={thread} />
    </Popup>
  )
}
