import * as z from 'zod'
import { CheckKind } from '../../shared/evidence.ts'
import { ItemId, type TurnId } from '../../shared/ids.ts'
import { json, type Database } from './database.ts'

/** A command whose exit code is that of its checks. */
export const CheckRun = z.object({
  itemId: ItemId,
  command: z.string(),
  cwd: z.string(),
  checks: z.array(z.object({ key: z.string(), kind: CheckKind, configured: z.string().nullable() })),
  /** It does nothing but check, so it can be run again. */
  alone: z.boolean(),
  /** It also ran a check that the exit code says nothing about. */
  partial: z.boolean(),
  /** Null when it timed out. */
  exitCode: z.int().nullable(),
  /** Each folder's snapshot at its end. Null for a failed run that was void. */
  trees: z.record(z.string(), z.string()).nullable(),
})
export type CheckRun = z.infer<typeof CheckRun>

export function runTable(db: Database) {
  return {
    add: (turnId: TurnId, run: CheckRun): void =>
      void db.run('INSERT INTO runs VALUES (?, ?)', turnId, JSON.stringify(run)),

    /** In the order in which they ended. */
    of: (turnId: TurnId): CheckRun[] =>
      db
        .all(z.object({ run: json(CheckRun) }), 'SELECT run FROM runs WHERE turn_id = ? ORDER BY rowid', turnId)
        .map(({ run }) => run),
  }
}
