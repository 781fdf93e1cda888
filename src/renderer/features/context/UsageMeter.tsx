import { Popover } from '@base-ui/react/popover'
import { useState } from 'react'
import type { Usage } from '../../../shared/models.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { Button } from '../../ui/Button.tsx'
import { formatCount, formatRoughly, formatShare, costOf } from '../../ui/numbers.ts'
import { Popup } from '../../ui/Popup.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { SpendingLimit } from './SpendingLimit.tsx'
import './usage.css'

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
    <div className="usage-part">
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
    <div className="usage-part">
      <h2>The whole thread</h2>
      <dl className="usage-totals">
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
          Requests whose price is unknown count towards neither the cost nor the limit. Give a model’s price under{' '}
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
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger className="button button-quiet usage-meter" aria-label={`Usage: ${summary}`}>
        <Gauge context={context} />
        <span>
          {context && <span className="usage-context">{briefly(context)} · </span>}
          {costOf(usage)}
        </span>
      </Popover.Trigger>
      <Popup label="Usage" side="bottom" align="end">
        <Fill thread={thread} onCompact={() => setOpen(false)} />
        <Totals usage={usage} />
        <SpendingLimit thread={thread} />
      </Popup>
    </Popover.Root>
  )
}
