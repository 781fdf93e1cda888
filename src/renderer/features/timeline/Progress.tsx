import { CircleStop, type LucideIcon, X } from 'lucide-react'
import type { ItemStatus } from '../../../shared/items.ts'
import { Spinner } from '../../ui/Spinner.tsx'

/** A step's own icon once it has gone well, and otherwise how it is going. */
export function Progress({ status, done: Done }: { status: ItemStatus; done: LucideIcon }) {
  if (status === 'in_progress') return <Spinner />
  if (status === 'interrupted') return <CircleStop className="soft" />
  return status === 'failed' ? <X className="bad" /> : <Done className="soft" />
}
