import { ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import { IconButton } from '../../../ui/Button.tsx'
import { toggleFold } from '../order.ts'

/** A row's buttons are its siblings, since one button cannot hold another. */
export function RowFrame({ depth, children }: { depth: number; children: ReactNode }) {
  return (
    <li className="side-item" style={{ marginLeft: depth * 14 }} data-nested={depth > 0}>
      {children}
    </li>
  )
}

export function FoldButton({ id, folded, label }: { id: string; folded: boolean; label: string }) {
  return (
    <span className="side-fold">
      <IconButton icon={ChevronRight} label={label} aria-expanded={!folded} onClick={() => toggleFold(id)} />
    </span>
  )
}
