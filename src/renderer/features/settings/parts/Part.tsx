import type { ReactNode } from 'react'

export function Part({
  title,
  hint,
  action,
  children,
}: {
  title: string
  hint: string
  action?: ReactNode
  children?: ReactNode
}) {
  return (
    <section className="settings-part" aria-label={title}>
      <div className="row">
        <div className="fill">
          <h3>{title}</h3>
          <small className="soft">{hint}</small>
        </div>
        {action}
      </div>
      {children}
    </section>
  )
}
