import type { LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'

interface Props {
  icon: LucideIcon
  title: string
  action?: ReactNode
  children: ReactNode
}

/** What a pane says while it has nothing to show. */
export function Empty({ icon: Icon, title, action, children }: Props) {
  return (
    <div className="empty">
      <Icon className="soft" />
      <b>{title}</b>
      <p className="soft">{children}</p>
      {action}
    </div>
  )
}
