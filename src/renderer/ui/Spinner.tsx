import { Loader } from 'lucide-react'
import type { ReactNode } from 'react'

export function Spinner() {
  return <Loader className="spinner" />
}

/** Stands in for what is on its way, and says what that is. */
export function Loading({ children }: { children: ReactNode }) {
  return (
    <p className="row soft">
      <Spinner />
      {children}
    </p>
  )
}
