import { Refusal } from '../../shared/errors.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { Thread } from '../../shared/threads.ts'
import { json, type Database } from './database.ts'

const { shape } = Thread
const Row = Thread.extend({
  progress: json(shape.progress),
  model: json(shape.model),
  usage: json(shape.usage),
  context: json(shape.context),
  spendingLimit: json(shape.spendingLimit),
  checks: json(shape.checks),
  receipt: json(shape.receipt),
})
const SELECT =
  'SELECT *, project_id AS projectId, updated_at AS updatedAt, spending_limit AS spendingLimit FROM threads'

export function threadTable(db: Database) {
  const overrides = new Map<ThreadId, Partial<Thread>>()

  function stored(id: ThreadId): Thread {
    const thread = db.first(Row, `${SELECT} WHERE id = ?`, id)
    if (!thread) throw new Refusal(`There is no thread ${id}.`)
    return thread
  }

  function save(thread: Thread): void {
    const { id, projectId, title, cwd, mode, state, progress, updatedAt, model, usage, context, spendingLimit } = thread
    const sql = `INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
      SET title = excluded.title, cwd = excluded.cwd, mode = excluded.mode, state = excluded.state,
        progress = excluded.progress, updated_at = excluded.updated_at, model = excluded.model,
        usage = excluded.usage, context = excluded.context, spending_limit = excluded.spending_limit,
        checks = excluded.checks, receipt = excluded.receipt`
    const details = [model, usage, context, spendingLimit, thread.checks, thread.receipt].map((value) =>
      JSON.stringify(value),
    )
    db.run(sql, id, projectId, title, cwd, mode, state, JSON.stringify(progress), updatedAt, ...details)
  }

  return {
    get: (id: ThreadId): Thread => ({ ...stored(id), ...overrides.get(id) }),
    save,

    /** What a headless run's flags say holds in that process only, since the window shares the thread. */
    override: (id: ThreadId, changes: Partial<Thread>): void => void overrides.set(id, changes),

    removeIfUnused: (id: ThreadId): void => void db.run("DELETE FROM threads WHERE id = ? AND state = 'new'", id),

    update: (id: ThreadId, changes: Partial<Thread>): Thread =>
      db.transaction(() => {
        const thread = { ...stored(id), ...changes }
        save(thread)
        return { ...thread, ...overrides.get(id) }
      }),

    /** Newest first. */
    page(projectId: ProjectId, after?: Thread): Thread[] {
      const sql = `${SELECT} WHERE project_id = ? AND (updated_at, id) < (?, ?) ORDER BY updated_at DESC, id DESC LIMIT ?`
      return db.all(
        Row,
        sql,
        projectId,
        after?.updatedAt ?? Number.MAX_SAFE_INTEGER,
        after?.id ?? '',
        limits.threadsPerPage,
      )
    },

    /** Of those that work in `cwd`, or else of the whole project. */
    latestUsed: (projectId: ProjectId, cwd: string): Thread | undefined =>
      db.first(
        Row,
        `${SELECT} WHERE project_id = ? AND state != 'new' ORDER BY cwd = ? DESC, updated_at DESC LIMIT 1`,
        projectId,
        cwd,
      ),
  }
}
