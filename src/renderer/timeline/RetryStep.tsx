import { RotateCw } from 'lucide-react'
import type { BodyOf, ItemStatus } from '../../shared/items.ts'
import { useNow } from '../ui/clock.ts'
import { Step } from './Step.tsx'

function Countdown({ at }: { at: number }) {
  const seconds = Math.ceil((at - useNow(250)) / 1000)
  // A timer is not read out at each tick, as the rest of the log would be.
  return (
    <b className="step-mark warn" role="timer">
      {seconds > 0 ? `Retrying in ${seconds} s` : 'Retrying'}
    </b>
  )
}

export function RetryStep({ body: { cause, attempt, of, at }, status }: { body: BodyOf<'retry'>; status: ItemStatus }) {
  const waiting = status === 'in_progress'
  return (
    <Step
      label="Retry"
      icon={<RotateCw className={waiting ? 'warn' : 'soft'} />}
      summary={
        waiting ? (
          <Countdown at={at} />
        ) : (
          <span className="soft clip">
            {status === 'completed' ? 'Retried' : 'Not retried'} · {cause}
          </span>
        )
      }
      note={`attempt ${attempt} of ${of}`}
      openByDefault={waiting}
      details={<p className="soft prose">{cause}</p>}
    />
  )
}
