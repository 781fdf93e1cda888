import { type Receipt, type ReceiptCheck, verdictNow } from '../../shared/evidence.ts'

/** `files` is the project's snapshot now. While it is unknown, nothing is claimed about the present. */
export function reasonNow(receipt: Receipt, files: string | undefined): string {
  if (verdictNow(receipt, files) !== receipt.verdict)
    return `It was ${receipt.verdict}, but the files have changed since.`
  return receipt.verdict === 'verified' && files === receipt.snapshot ? 'on the files as they are now' : receipt.reason
}

/** `moved`: the files have changed since the turn ended. */
export function outcomeOf({ exitCode, current }: ReceiptCheck, moved: boolean): string {
  const outcome = exitCode === null ? 'timed out' : exitCode === 0 ? 'passed' : `failed with exit ${exitCode}`
  if (!current) return `${outcome} before the last edit`
  return moved ? `${outcome} on the files as they were then` : `${outcome} after the last edit`
}
