import * as z from 'zod'
import { ItemId } from './ids.ts'

export const Verdict = z.enum(['failing', 'unchanged', 'unverified', 'stale', 'verified'])
export type Verdict = z.infer<typeof Verdict>

export const CheckKind = z.enum(['test', 'types', 'lint', 'build'])
export type CheckKind = z.infer<typeof CheckKind>

/** The required checks of a project or a thread. */
export const CheckSettings = z.object({
  commands: z.array(z.string().trim().min(1).max(1000)).max(10),
  /** Commit the files of each turn that ends verified. */
  commit: z.boolean(),
})
export type CheckSettings = z.infer<typeof CheckSettings>

export const ProposedCheck = z.object({ command: z.string(), kind: CheckKind, source: z.string() })
export type ProposedCheck = z.infer<typeof ProposedCheck>

/** What a command that ran a check proves. */
export const CheckMark = z.object({
  /** The project's files at its end. Null when they could not be captured. */
  snapshot: z.string().nullable(),
  /** Why the run does not count, if it does not. */
  voided: z.string().nullable(),
})
export type CheckMark = z.infer<typeof CheckMark>

/** A check's latest counted run in the turn. */
export const ReceiptCheck = z.object({
  itemId: ItemId,
  /** Exactly as it ran. */
  command: z.string(),
  /** Relative to the project's folder; empty for that folder itself. */
  folder: z.string(),
  /** Null when it timed out. */
  exitCode: z.int().nullable(),
  /** It ran on the files as they were at the turn's end. */
  current: z.boolean(),
  required: z.boolean(),
})
export type ReceiptCheck = z.infer<typeof ReceiptCheck>

/** Computed by Warrant from what ran, never from what the model said. */
export const Receipt = z.object({
  verdict: Verdict,
  /** One sentence on why. */
  reason: z.string(),
  /** The project's files at the turn's end. Null when they could not be captured. */
  snapshot: z.string().nullable(),
  /** At most `limits.listedFiles`, relative to the project's folder when inside it. A rename has both its names, and counts once. */
  changed: z.array(z.string()),
  changedCount: z.int(),
  added: z.int(),
  removed: z.int(),
  checks: z.array(ReceiptCheck),
  /** Changed tests or check definitions, uncertain changes, effects outside the folder, commits, failed snapshots. */
  notes: z.array(
    z.object({
      kind: z.enum(['tests', 'definitions', 'masked', 'uncertain', 'outside', 'commit', 'snapshot']),
      text: z.string(),
    }),
  ),
})
export type Receipt = z.infer<typeof Receipt>

/** Of a thread's receipts, oldest first. A later turn that only talked says nothing about the work before it. */
export const decidingReceipt = (receipts: Receipt[]): Receipt | undefined =>
  receipts.findLast(({ verdict }) => verdict !== 'unchanged') ?? receipts.at(-1)

/** What the sidebar needs of a thread's latest receipt. */
export const ReceiptSummary = Receipt.pick({ verdict: true, snapshot: true, added: true, removed: true })
export type ReceiptSummary = z.infer<typeof ReceiptSummary>

/** A check's result holds only for the files that it ran on. `files` is the project's snapshot now, if it is known. */
export function verdictNow({ verdict, snapshot }: ReceiptSummary, files: string | undefined): Verdict {
  const moved = files !== undefined && snapshot !== null && files !== snapshot
  return moved && (verdict === 'verified' || verdict === 'failing') ? 'stale' : verdict
}
