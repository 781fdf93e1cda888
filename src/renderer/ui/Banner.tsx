import { TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'

interface Props {
  tone: 'warn' | 'bad'
  title: string
  actions?: ReactNode
  children: ReactNode
}

export function Banner({ tone, title, actions, children }: Props) {
  return (
    <section className={`banner ${tone}`} aria-label={title} aria-live="polite">
      <TriangleAlert />
      <div className="banner-text prose">
        <b>{title}</b>
        {children}
      </div>
      {actions}
    </section>
  )
}
