import { createContext } from 'react'
import type { TurnId } from '../../../shared/ids.ts'

export interface ReceiptControls {
  turnId: TurnId
  disabled: boolean
  /** Runs an action whose failure the receipt shows. */
  run: (action: () => Promise<unknown>) => void
  /** Runs the comparisons that were left out. */
  compare: () => void
}

/** Set inside the receipt that can be acted on. */
export const ActiveReceipt = createContext<ReceiptControls | null>(null)
