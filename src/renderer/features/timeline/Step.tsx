import { ChevronRight, CircleStop, type LucideIcon, X } from 'lucide-react'
import { createContext, type ReactNode, use } from 'react'
import type { BodyOf, Item, ItemStatus } from '../../../shared/items.ts'
import { useOpen } from '../../state/opened.ts'
import { Spinner } from '../../ui/Spinner.tsx'
import './steps.css'

/** What most steps are drawn from. */
export interface StepProps<Type extends Item['body']['type']> {
  body: BodyOf<Type>
  status: ItemStatus
}

interface Props {
  label: string
  /** Tells it from the other steps of the same item. */
  part?: string
  failed?: boolean
  icon: ReactNode
  summary: ReactNode
  aside?: ReactNode
  action?: ReactNode
  /** Followed until the user opens or closes the step. */
  openByDefault?: boolean
  /** Rendered only while the step is open. Without any, the line does not open. */
  details?: ReactNode
  /** Always shown. */
  children?: ReactNode
}

/** For a list that is meant to be scanned. */
export const StepsStartClosed = createContext(false)

/** One line on the timeline's rail that opens to its details. */
export function Step(props: Props) {
  const { label, part = label, failed, icon, summary, aside, action, openByDefault = false, details, children } = props
  const closed = use(StepsStartClosed)
  const [open, toggle] = useOpen(part, openByDefault && !closed)
  const line = (
    <>
      {icon}
      {summary}
      {details && <ChevronRight className="step-chevron" />}
      <small className="step-aside end">{aside}</small>
    </>
  )
  return (
    <article className={failed ? 'step step-failed' : 'step'} aria-label={label}>
      <div className="row">
        {details ? (
          <button type="button" className="step-line" aria-expanded={open} onClick={toggle}>
            {line}
          </button>
        ) : (
          <div className="step-line">{line}</div>
        )}
        {action}
      </div>
      {open && details && <div className="step-details">{details}</div>}
      {children}
    </article>
  )
}

/** A step's own icon once it has gone well, and otherwise how it is going. */
export function Progress({ status, done: Done }: { status: ItemStatus; done: LucideIcon }) {
  if (status === 'in_progress') return <Spinner />
  if (status === 'interrupted') return <CircleStop className="soft" />
  return status === 'failed' ? <X className="bad" /> : <Done className="soft" />
}
