import { readdirSync, statSync } from 'node:fs'
import path from 'node:path'
import { setImmediate } from 'node:timers/promises'
import pLimit from 'p-limit'
import { ThreadId } from '../../shared/ids.ts'
import { Database } from './database.ts'
import { migrations } from './migrations.ts'
import { deleteInSteps, scrub } from './scrub.ts'

/** A rewrite cannot be done in steps. Above this size it would be felt, and waits until Warrant quits. */
const QUICK_REWRITE_BYTES = 16 * 1024 * 1024

/**
 * The threads whose text is still to be erased from the database and its backups. Deleting overwrites a row, but
 * SQLite leaves scraps of the rows that it has moved, so a thread stays listed until the files have been rewritten.
 */
export function erasureTable(db: Database) {
  const oneAtATime = pLimit(1)
  const scrubbed = new Set<ThreadId>()
  let closed = false

  const pending = (): ThreadId[] => db.column(ThreadId, 'SELECT thread_id FROM erasures')

  function backups(): { file: string; format: number }[] {
    const { dir, base } = path.parse(db.file)
    return readdirSync(dir).flatMap((name) => {
      const [, of, format] = /^(.+)\.format-(\d+)\.\d+\.backup$/.exec(name) ?? []
      return of === base ? [{ file: path.join(dir, name), format: Number(format) }] : []
    })
  }

  function* databases(): Generator<Database> {
    yield db
    for (const { file, format } of backups()) {
      // With as many steps as it has taken, none is run.
      const steps = Array.from({ length: format }, (_, step) => migrations[step] ?? '')
      const backup = new Database(file, steps)
      try {
        yield backup
      } finally {
        backup.close()
      }
    }
  }

  function* scrubAll(ids: ThreadId[]): Generator<void> {
    for (const each of databases()) {
      for (const id of ids) yield* deleteInSteps(each, id)
      yield* scrub(each)
    }
    for (const id of ids) scrubbed.add(id)
    if ([db, ...backups()].every(({ file }) => statSync(file).size <= QUICK_REWRITE_BYTES)) rewrite()
  }

  function rewrite(): void {
    for (const each of databases()) each.rewrite()
    for (const id of scrubbed) db.run('DELETE FROM erasures WHERE thread_id = ?', id)
    scrubbed.clear()
  }

  async function walk(steps: Generator<void>): Promise<void> {
    for (const _ of steps) {
      await setImmediate()
      if (closed) return
    }
  }

  return {
    pending,
    add: (id: ThreadId): void => void db.run('INSERT OR IGNORE INTO erasures VALUES (?)', id),
    deleteRows: (id: ThreadId): Promise<void> => walk(deleteInSteps(db, id)),

    /** For all that are listed and have no rows left. */
    scrub: (): Promise<void> =>
      oneAtATime(async () => {
        const isDeleted = (id: ThreadId) => !db.has('SELECT 1 FROM threads WHERE id = ?', id)
        const ids = closed ? [] : pending().filter((id) => !scrubbed.has(id) && isDeleted(id))
        if (ids.length > 0) await walk(scrubAll(ids))
      }),

    close(): void {
      closed = true
      try {
        // A turn of another process could not write meanwhile.
        if (scrubbed.size > 0 && !db.has("SELECT 1 FROM turns WHERE status = 'running'")) rewrite()
      } catch (error) {
        console.error(error)
      }
    },
  }
}
