import * as z from 'zod'
import { ThreadId, TurnId } from '../../shared/ids.ts'
import { RepositoryChange } from '../../shared/repositories.ts'
import { FileMode } from '../../shared/review.ts'
import type { Database } from './database.ts'
import { table } from './table.ts'

const State = z.union([z.enum(['absent', 'uncaptured']), z.object({ mode: FileMode, blob: z.string() })])

const Row = z.object({
  owner: z.string(),
  /** The turn whose changes it counts among, if any. */
  turnId: TurnId.nullable(),
  root: z.string(),
  path: z.string(),
  before: State,
  after: State,
  certain: z.boolean(),
  /** The user has accepted, committed or landed it, so that it now belongs to the old files. */
  settled: z.boolean(),
  /** Git ignored the file at the time. */
  ignored: z.boolean(),
  /** It can be undone, but is no part of the thread's work: an ignored log, cache or database that changed meanwhile. */
  incidental: z.boolean(),
})
export type StoredEdit = z.infer<typeof Row>

type Flag = 'settled' | 'ignored' | 'incidental'
export type NewEdit = Omit<StoredEdit, Flag> & Partial<Pick<StoredEdit, Flag>>

const SnapshotOwner = z.object({ id: z.string(), threadId: ThreadId, at: z.number() })
export type SnapshotOwner = z.infer<typeof SnapshotOwner>

const ChangedPath = z.object({ path: z.string(), at: z.number() })

/**
 * Who changed which file from what to what. The contents are in the snapshot store, held there by an owner (in SQL, a keeper): a turn,
 * one undo, redo or revert of the user's, or a fork's own id for the edits that it took over. Lists are oldest first.
 */
export function editTable(db: Database) {
  const rows = table(db, 'edits', Row, { owner: 'keeper', before: 'was', after: 'became' })
  const owners = table(db, 'keepers', SnapshotOwner)
  const undos = table(db, 'keepers', z.object({ restored: z.array(RepositoryChange) }))
  const checkpoints = table(db, 'checkpoints', z.object({ root: z.string(), snapshot: z.unknown() }))
  const ofThread = 'keeper IN (SELECT id FROM keepers WHERE thread_id = ?)'

  return {
    addOwner: (id: string, threadId: ThreadId): void =>
      void db.run('INSERT OR IGNORE INTO keepers (id, thread_id, at) VALUES (?, ?, ?)', id, threadId, Date.now()),

    /** Without those of running turns. */
    idleOwners: () => owners.all("id NOT IN (SELECT id FROM turns WHERE status = 'running') ORDER BY at"),
    ownersOf: (threadId: ThreadId): string[] => owners.all('thread_id = ?', threadId).map(({ id }) => id),

    /** The files of a folder that a thread's edits since a time have left changed, with the time of the last. */
    changedBy(threadId: ThreadId, root: string, since: number) {
      const sql = `SELECT first.path, span.at FROM (
          SELECT min(seq) AS first, max(seq) AS last, max(at) AS at FROM edits JOIN keepers ON keepers.id = keeper
          WHERE thread_id = ? AND keeper != thread_id AND NOT incidental AND root = ? AND at >= ? GROUP BY path
        ) AS span JOIN edits AS first ON first.seq = span.first JOIN edits AS last ON last.seq = span.last
        WHERE first.was != last.became`
      return db.all(ChangedPath, sql, threadId, root, since)
    },

    /** Its edits and checkpoints go with it. */
    removeOwner: (id: string): void => owners.remove('id = ?', id),

    add: (edit: NewEdit): void => void rows.add(edit),

    firstKeptAt: (threadId: ThreadId): number => owners.first('thread_id = ? ORDER BY at', threadId)?.at ?? Infinity,

    /** The files that a thread certainly made, and that are too large for a snapshot. */
    unkeptMadeBy: (threadId: ThreadId) =>
      rows.all(`${ofThread} AND certain AND was = '"absent"' AND became = '"uncaptured"'`, threadId),

    /** Takes back the certainty of one of a turn's edits. */
    doubt(turnId: TurnId, root: string, { path, before, after }: Pick<StoredEdit, 'path' | 'before' | 'after'>): void {
      const sql = `UPDATE edits SET certain = 0, incidental = ignored
        WHERE keeper = ? AND root = ? AND path = ? AND was = ? AND became = ?`
      db.run(sql, turnId, root, path, JSON.stringify(before), JSON.stringify(after))
    },

    /** The changes to git's own state that an undo took back. */
    restoredBy: (owner: string): RepositoryChange[] => undos.first('id = ?', owner)?.restored ?? [],
    setRestored: (owner: string, restored: RepositoryChange[]): void => undos.update({ restored }, 'id = ?', owner),

    /** Settles a thread's edits of these paths, or with null of all, but for those of the owner `except`. */
    settle(threadId: ThreadId, paths: string[] | null, except = ''): void {
      const sql = `UPDATE edits SET settled = 1 WHERE keeper IN (SELECT id FROM keepers WHERE thread_id = ? AND id != ?)
        AND (? OR path IN (SELECT value FROM json_each(?)))`
      db.run(sql, threadId, except, Number(paths === null), JSON.stringify(paths ?? []))
    },

    /** A turn in another process, or in a project inside this one, has a tracker of its own and may claim the same edit. */
    doubtShared(turnId: TurnId): void {
      const overlapping = `SELECT other.id FROM turns AS other, turns AS own WHERE own.id = ? AND other.id != own.id
        AND other.id IN (SELECT id FROM keepers) AND other.started_at < coalesce(own.ended_at, ?) AND coalesce(other.ended_at, ?) > own.started_at`
      const sql = `UPDATE edits SET certain = 0 WHERE keeper = ? AND (root || '/' || path, was, became) IN
        (SELECT root || '/' || path, was, became FROM edits WHERE keeper IN (${overlapping}))`
      db.run(sql, turnId, turnId, Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER)
    },

    ofOwner: (owner: string): StoredEdit[] => rows.all('keeper = ? ORDER BY seq', owner),
    ofTurn: (turnId: TurnId): StoredEdit[] => rows.all('turn_id = ? ORDER BY seq', turnId),
    ofThread: (threadId: ThreadId): StoredEdit[] => rows.all(`${ofThread} ORDER BY seq`, threadId),

    /** How a folder stood when a turn last looked, for the turn that is cut off before it can look again. */
    saveCheckpoint: (turnId: TurnId, root: string, snapshot: unknown): void =>
      checkpoints.put({ root, snapshot }, { keeper: turnId }),
    checkpoints: (turnId: TurnId) => checkpoints.all('keeper = ?', turnId),
  }
}
