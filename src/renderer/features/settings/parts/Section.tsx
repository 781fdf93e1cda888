import type { ReactNode } from 'react'

interface Props {
  title: string
  /** Its accessible name, where the title does not say enough. */
  label?: string
  hint: ReactNode
  children: ReactNode
}

export function Section({ title, label = title, hint, children }: Props) {
  return (
    <section className="settings-section stack" aria-label={label}>
      <header className="prose">
        <h2>{title}</h2>
        <p className="soft">{hint}</p>
      </header>
      {children}
    </section>
  )
}
