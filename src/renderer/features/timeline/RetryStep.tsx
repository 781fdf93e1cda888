import { RotateCw } from 'lucide-react'
import { useNow } from '../../ui/clock.ts'
import { Step, type StepProps } from './Step.tsx'

function Countdown({ at, verb }: { at: number; verb: string }) {
  const seconds = Math.ceil((at - useNow(250)) / 1000)
  // A timer is not read out at each tick, as the rest of the log would be.
  return (
    <b className="step-mark warn" role="timer">
      {seconds > 0 ? `${verb} in ${seconds} s` : verb}
    </b>
  )
}

export function RetryStep({ body: { cause, attempt, of, at }, status }: StepProps<'retry'>) {
  const waiting = status === 'in_progress'
  // Attempt 0 waits out another thread's rate limit, so nothing of this one has failed.
  const [doing, done, undone] =
    attempt === 0 ? ['Going on', 'Waited', 'Stopped waiting'] : ['Retrying', 'Retried', 'Not retried']
  return (
    <Step
      label="Retry"
      icon={<RotateCw className={waiting ? 'warn' : 'soft'} />}
      summary={
        waiting ? (
          <Countdown at={at} verb={doing} />
        ) : (
          <span className="soft clip">
            {status === 'completed' ? done : undone} · {cause}
          </span>
        )
      }
      aside={attempt > 0 && `attempt ${attempt} of ${of}`}
      openByDefault={waiting}
      details={<p className="soft prose">{cause}</p>}
    />
  )
}
