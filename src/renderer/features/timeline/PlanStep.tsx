import { Circle, CircleCheck, CircleDot, ListChecks } from 'lucide-react'
import type { BodyOf } from '../../../shared/items.ts'
import { Step } from './Step.tsx'

const marks = {
  pending: <Circle className="soft" aria-label="To do" />,
  in_progress: <CircleDot className="accent" aria-label="In progress" />,
  completed: <CircleCheck className="good" aria-label="Done" />,
}

export function PlanStep({ body: { steps, explanation }, current }: { body: BodyOf<'todo_list'>; current: boolean }) {
  const done = steps.filter(({ status }) => status === 'completed').length
  const active = current ? undefined : steps.find(({ status }) => status === 'in_progress')
  return (
    <Step
      label="Plan"
      icon={<ListChecks className="soft" />}
      summary={
        <span className="soft clip">
          Plan · {done} of {steps.length}
          {active && ` · ${active.step}`}
        </span>
      }
      openByDefault={current}
      details={
        <>
          {explanation && <p className="soft prose">{explanation}</p>}
          <ol className="plan">
            {steps.map(({ step, status }, index) => (
              <li key={index} className={status === 'in_progress' ? undefined : 'soft'}>
                {marks[status]}
                <span className="prose">{step}</span>
              </li>
            ))}
          </ol>
        </>
      }
    />
  )
}
