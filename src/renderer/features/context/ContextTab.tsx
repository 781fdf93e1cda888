import { ChevronLeft, ChevronRight, Layers } from 'lucide-react'
import { useMemo, useState } from 'react'
import type { Step } from '../../../shared/context.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { Empty } from '../../ui/Empty.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { Request } from './Request.tsx'
import { useSteps } from './steps.ts'
import './context.css'

/** A step is read when it is chosen, and once more when the server has counted it. */
function StepRequest({ threadId, step: { step, turnId, usage } }: { threadId: ThreadId; step: Step }) {
  const key = `${turnId} ${step} ${usage !== null}`
  const { latest, waiting, problem } = useAnswer(key, () => call('context/read', { threadId, step }))
  return (
    <div className="context-request" aria-busy={waiting}>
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
  const options = useMemo(
    () =>
      steps.map(({ step }) => (
        <option key={step} value={step}>
          Step {step}
        </option>
      )),
    [steps],
  )

  return (
    <aside className="context-pane" aria-label="Context">
      <header className="inspector-tools row">
        <small className="clip soft">What the model sees</small>
        <div className="context-steps row">
          {hasEarlier && (
            <Button look="quiet" title="Add earlier steps to the list" onClick={() => attempt(loadEarlier())}>
              Load earlier
            </Button>
          )}
          {shown && (
            <>
              <IconButton
                icon={ChevronLeft}
                label="Previous step"
                disabled={index === steps.length - 1}
                onClick={() => pin(index + 1)}
              />
              <select
                className="input"
                aria-label="Step"
                value={pinned ?? ''}
                onChange={({ target }) => pin(target.selectedIndex - 1)}
              >
                <option value="">Latest (step {steps[0]?.step})</option>
                {options}
              </select>
              <IconButton icon={ChevronRight} label="Next step" disabled={index === 0} onClick={() => pin(index - 1)} />
            </>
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
