import { TriangleAlert } from 'lucide-react'
import type { ModelChoice, ModelFacts } from '../../../shared/models.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'

/** A local server loads a model to describe it, so this is only for one that the user has chosen. */
export function useFacts({ provider, model }: ModelChoice) {
  return useAnswer(JSON.stringify([provider, model]), () => call('model/describe', { provider, model }))
}

export function WindowWarning({ facts }: { facts: ModelFacts | undefined }) {
  if (!facts?.warning) return null
  return (
    <output className="remark warn">
      <TriangleAlert />
      <span className="prose">{facts.warning}</span>
    </output>
  )
}

export function WarningFor({ choice }: { choice: ModelChoice }) {
  return <WindowWarning facts={useFacts(choice).value} />
}
