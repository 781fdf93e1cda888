import { Fragment } from 'react'
import type { Turn } from '../../../shared/threads.ts'
import { formatRoughly, formatShare, costOf } from '../../ui/numbers.ts'
import { formatDuration } from '../../ui/time.ts'

export function TurnFacts({ turn: { kind, model, usage, startedAt, endedAt } }: { turn: Turn }) {
  const { inputTokens, cachedInputTokens, outputTokens } = usage
  const counted = inputTokens + outputTokens > 0
  const facts = [
    { work: model, compact: model, checks: 'Checks only, without the model', landing: 'Without the model' }[kind],
    endedAt !== null && formatDuration(endedAt - startedAt),
    counted && `${formatRoughly(inputTokens)} in, ${formatRoughly(outputTokens)} out`,
    counted && `${formatShare(cachedInputTokens, inputTokens)} cached`,
    (counted || usage.unpriced) && costOf(usage),
  ]
  return (
    <article className="turn-facts" aria-label="Turn usage">
      {facts.filter(Boolean).map((fact, index, all) => (
        <Fragment key={index}>
          <span>{index < all.length - 1 ? `${fact} ·` : fact}</span>
          {index < all.length - 1 && ' '}
        </Fragment>
      ))}
    </article>
  )
}
