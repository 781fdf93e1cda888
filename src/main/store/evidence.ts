import * as z from 'zod'
import { CheckKind, TestEntry } from '../../shared/evidence.ts'
import { RunId, ThreadId, TurnId, type ProjectId } from '../../shared/ids.ts'
import type { Database } from './database.ts'
import { table } from './table.ts'

/** What a thread's checks carry from one turn to the next. */
const CheckMemory = z.object({
  /** HEAD as the thread's last turn left it, so that a later move is known to be the user's. */
  head: z.string().nullable().default(null),
  /** The runs that need no repeating, by check and files. */
  kept: z.record(z.string(), z.object({ runId: RunId, kind: CheckKind, inView: z.boolean() })).default({}),
  /** The snapshot against which `kept` names the files of a private view. */
  reference: z.string().nullable().default(null),
  /** A digest of the grants and installed packages that the kept runs had. */
  surroundings: z.string().nullable().default(null),
  /** The test commands that the model ran, for a project whose manifests name none. */
  modelChecks: z.array(z.object({ command: z.string(), folder: z.string(), narrow: z.boolean() })).default([]),
  /** Files that a check was seen to make and rewrite. */
  outputs: z.array(z.string()).default([]),
  /** The thread's own tests that have failed a check, which must not just vanish. */
  failed: z
    .array(
      TestEntry.pick({ name: true, file: true, of: true }).extend({
        check: z.string(),
        turnId: TurnId,
        /** Where it failed only in a run of the model's: how many tests that run had. */
        draftAmong: z.int().nullable(),
      }),
    )
    .default([]),
  /** The `mark` of each finding that the user accepted. */
  accepted: z.array(z.string()).default([]),
  /** Changed tests whose old form went with the snapshots that were cleared. */
  lost: z.array(z.string()).default([]),
})
export type CheckMemory = z.infer<typeof CheckMemory>

export function checkMemoryTable(db: Database) {
  const rows = table(db, 'check_memory', z.object({ threadId: ThreadId, memory: CheckMemory }))
  const of = (threadId: ThreadId): CheckMemory => rows.first('thread_id = ?', threadId)?.memory ?? CheckMemory.parse({})
  return {
    of,
    update: (threadId: ThreadId, changes: Partial<CheckMemory>): void =>
      rows.put({ threadId, memory: { ...of(threadId), ...changes } }),
  }
}

const Known = z.object({ id: z.string(), name: z.string() })

/** The failures that the user has marked as known, by project. */
export function knownFailureTable(db: Database) {
  const rows = table(db, 'known_failures', Known)
  return {
    of: (projectId: ProjectId) => rows.all('project_id = ?', projectId),
    add: (projectId: ProjectId, known: z.infer<typeof Known>): void => rows.put(known, { project_id: projectId }),
    remove: (projectId: ProjectId, id: string): void => rows.remove('project_id = ? AND id = ?', projectId, id),
  }
}

/** For each verdict that can go stale, the files that it was reached on. */
export function checkedFilesTable(db: Database) {
  return {
    save(threadId: ThreadId, root: string, tree: string | null): void {
      if (tree) db.run('INSERT OR REPLACE INTO checked_files VALUES (?, ?, ?, 0)', threadId, root, tree)
      else db.run('DELETE FROM checked_files WHERE thread_id = ?', threadId)
    },

    /** The threads whose verdict goes stale, or holds again, now that the folder is at `tree`. */
    affectedBy(root: string, tree: string): ThreadId[] {
      const sql = `SELECT thread_id FROM checked_files WHERE root = ? AND stale = 0 AND tree != ?
        UNION ALL SELECT thread_id FROM checked_files WHERE root = ? AND stale = 1 AND tree = ?`
      return db.column(ThreadId, sql, root, tree, root, tree)
    },

    roots: (): string[] => db.column(z.string(), 'SELECT DISTINCT root FROM checked_files'),

    compareWith: (threadId: ThreadId, tree: string): void =>
      void db.run('UPDATE checked_files SET stale = (tree != ?) WHERE thread_id = ?', tree, threadId),
  }
}
