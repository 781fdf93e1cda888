import { TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'

export function Warning({ children }: { children: ReactNode }) {
  return (
    <p className="remark">
      <TriangleAlert className="warn" />
      <span className="prose">{children}</span>
    </p>
  )
}
