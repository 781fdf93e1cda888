import { ZodError } from 'zod'
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'

/** The database cannot be used as it is. Nothing that was committed has been changed. */
export class StoreFault extends Refusal {}

/** Words the faults that the user can do something about. Any other error is a bug, and stays as it is. */
export function faultOf(error: unknown, file: string): unknown {
  const code = codeOf(error) ?? ''
  if (/^(SQLITE_FULL|SQLITE_IOERR_SHMSIZE|ENOSPC|EDQUOT)/.test(code)) {
    return new StoreFault(
      `The disk that holds ${file} is full. What was saved is safe: free some space, then try again.`,
    )
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code) || error instanceof ZodError || error instanceof SyntaxError) {
    return new StoreFault(
      `${file} is damaged (${code ? messageOf(error) : 'a row cannot be read'}). Warrant has not tried to mend it. Quit, keep a copy, ` +
        "and restore it from a backup or with sqlite3's .recover; or move it away to start afresh.",
    )
  }
  return /^SQLITE_(IOERR|CANTOPEN|READONLY|PERM|BUSY)/.test(code)
    ? new StoreFault(`Cannot use ${file}: ${messageOf(error)}. What was saved is safe.`)
    : error
}
