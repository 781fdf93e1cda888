export {
  ChecksChip,
  ChecksDialog,
  checksUnder,
  ManifestProblems,
  Remembered,
  type Way,
  wayOf,
} from './ChecksDialog.tsx'
export { FilesLine, Findings, NoticeLines, VerdictLine } from './Findings.tsx'
export { LiveReceipt, ReceiptCard } from './ReceiptCard.tsx'
export { refreshVerdicts } from './refresh.ts'
export { isPast, lookOf, type Standing, verdicts } from './standing.ts'
