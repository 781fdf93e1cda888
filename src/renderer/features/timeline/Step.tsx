import { ChevronRight, CircleStop, type LucideIcon, X } from 'lucide-react'
import { createContext, isValidElement, type ReactElement, type ReactNode, use } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import type { BodyOf, Item, ItemStatus } from '../../../shared/items.ts'
import { useOpen } from '../../state/opened.ts'
import { Spinner } from '../../ui/Status.tsx'
import './steps.css'

export interface RowPlace {
  threadId: ThreadId
  /** It is the thread's latest plan. */
  currentPlan?: boolean
  opensTurn?: boolean
}

/** What an item's row is drawn from. */
export type StepProps<Type extends Item['body']['type']> = RowPlace & Omit<Item, 'body'> & { body: BodyOf<Type> }

interface Props {
  label: string
  /** Tells it from the other steps of the same item. */
  part?: string
  status?: ItemStatus
  /** Drawn in the colour of a failure. Unless told, that follows the status. */
  failed?: boolean
  /** An icon gives way to the status until that is `completed`. An element always shows. */
  icon: LucideIcon | ReactElement
  /** A plain text is muted. */
  summary: ReactNode
  outcome?: ReactNode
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
  const { label, part = label, status = 'completed', failed = status === 'failed', icon, summary, outcome } = props
  const { action, openByDefault = false, details, children } = props
  const closed = use(StepsStartClosed)
  const [open, toggle] = useOpen(part, openByDefault && !closed)
  const line = (
    <>
      {isValidElement(icon) ? icon : <Progress status={status} done={icon} />}
      {typeof summary === 'string' ? <span className="soft clip">{summary}</span> : summary}
      {details && <ChevronRight className="step-chevron chevron soft" />}
      <small className="step-outcome end clip soft">{outcome}</small>
    </>
  )
  return (
    <article className={failed ? 'step step-failed' : 'step'} aria-label={label}>
      <div className="row gap-2 small-buttons">
        {details ? (
          <button type="button" className="step-line row fill tabular hoverable" aria-expanded={open} onClick={toggle}>
            {line}
          </button>
        ) : (
          <div className="step-line row fill tabular">{line}</div>
        )}
        {action}
      </div>
      {open && details && <div className="step-details">{details}</div>}
      {children}
    </article>
  )
}

/** A step's own icon once it has gone well, and otherwise how it is going. */
function Progress({ status, done: Done }: { status: ItemStatus; done: LucideIcon }) {
  if (status === 'in_progress') return <Spinner />
  if (status === 'interrupted') return <CircleStop className="soft" />
  return status === 'failed' ? <X className="bad" /> : <Done className="soft" />
}
