import { ChevronRight } from 'lucide-react'
import { createContext, type ReactNode, use, useState } from 'react'

interface Props {
  label: string
  icon: ReactNode
  summary: ReactNode
  note?: ReactNode
  action?: ReactNode
  /** Followed until the user opens or closes the step. */
  openByDefault?: boolean
  /** Rendered only while the step is open. */
  details: ReactNode
  /** Always shown. */
  children?: ReactNode
}

/** For a list that is meant to be scanned. */
export const StepsStartClosed = createContext(false)

/** One line on the timeline's rail that opens to its details. */
export function Step({ label, icon, summary, note, action, openByDefault = false, details, children }: Props) {
  const [chosen, setChosen] = useState<boolean>()
  const closed = use(StepsStartClosed)
  const open = chosen ?? (openByDefault && !closed)
  return (
    <article className="step" aria-label={label}>
      <div className="row">
        <button type="button" className="step-line" aria-expanded={open} onClick={() => setChosen(!open)}>
          {icon}
          {summary}
          <ChevronRight className="step-chevron" />
          <small className="end soft">{note}</small>
        </button>
        {action}
      </div>
      {open && <div className="step-details">{details}</div>}
      {children}
    </article>
  )
}
