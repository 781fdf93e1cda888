import { Refusal } from '../../shared/errors.ts'
import type { ContestId, ProjectId, ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { Thread } from '../../shared/threads.ts'
import { flag, json, type Database } from './database.ts'
import { projectTable } from './projects.ts'
import { deleteThread } from './scrub.ts'

const { shape } = Thread
const Row = Thread.extend({
  progress: json(shape.progress),
  model: json(shape.model),
  usage: json(shape.usage),
  context: json(shape.context),
  spendingLimit: json(shape.spendingLimit),
  checks: json(shape.checks),
  receipt: json(shape.receipt),
  worktree: json(shape.worktree),
  parent: json(shape.parent),
  waiting: flag,
  checking: flag,
  planning: flag,
  unread: flag,
  pinned: flag,
  archived: flag,
})
const FIELDS = Thread.keyof().options
const columnOf = (field: string): string => field.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)
const SELECT = `SELECT ${FIELDS.map((field) => `${columnOf(field)} AS ${field}`).join()} FROM threads`
const MOST_ACTIVE = 500

function cellOf(thread: Thread, field: keyof Thread): string | number | null {
  if (field === 'contestId') return thread.contestId
  const value = thread[field]
  if (typeof value === 'boolean') return Number(value)
  return typeof value === 'object' ? JSON.stringify(value) : value
}

export function threadTable(db: Database) {
  const overrides = new Map<ThreadId, Partial<Thread>>()

  function find(id: ThreadId): Thread | undefined {
    const thread = db.first(Row, `${SELECT} WHERE id = ?`, id)
    return thread && { ...thread, ...overrides.get(id) }
  }

  function get(id: ThreadId): Thread {
    const thread = find(id)
    if (!thread) throw new Refusal(`There is no thread ${id}.`)
    return thread
  }

  const lineOf = (thread: Thread): Thread[] => [thread, ...(thread.parent ? lineOf(get(thread.parent.id)) : [])]

  /** The folder whose files are the thread's: its worktree, its parent's, or the project's own. */
  const rootOf = (thread: Thread): string =>
    lineOf(thread).find(({ worktree }) => worktree)?.worktree?.path ?? projectTable(db).get(thread.projectId).path

  const childrenOf = (id: ThreadId): Thread[] =>
    db.all(Row, `${SELECT} WHERE parent != 'null' AND json_extract(parent, '$.id') = ? ORDER BY rowid`, id)

  const familyOf = (thread: Thread): Thread[] => [thread, ...childrenOf(thread.id).flatMap(familyOf)]

  return {
    find,
    get,
    /** The thread, then its parent, and so on. */
    lineOf,
    /** The thread that the user started: what its children are allowed is kept there. */
    headOf: (thread: Thread): Thread => lineOf(thread).at(-1) ?? thread,
    /** Oldest first. */
    childrenOf,
    /** The number by which the model will name the thread's next child. */
    nextChild: (id: ThreadId): number => 1 + (childrenOf(id).at(-1)?.parent?.number ?? 0),
    /** The thread and all below it, each before its children. */
    familyOf,

    rootOf,
    rootById: (id: ThreadId): string => rootOf(get(id)),

    add(thread: Thread): void {
      const sql = `INSERT INTO threads (${FIELDS.map(columnOf).join()}) VALUES (${FIELDS.map(() => '?').join()})`
      db.run(sql, ...FIELDS.map((field) => cellOf(thread, field)))
    },

    /** What a headless run's flags say holds in that process only, since the window shares the thread. */
    override: (id: ThreadId, changes: Partial<Thread>): void => void overrides.set(id, changes),

    removeIfUnused(id: ThreadId): boolean {
      const { state, worktree } = get(id)
      if (state === 'new' && !worktree) deleteThread(db, id)
      return !find(id)
    },

    update(id: ThreadId, changes: Partial<Thread>): Thread {
      const thread = { ...get(id), ...changes }
      const fields = FIELDS.filter((field) => field in changes)
      if (fields.length === 0) return thread
      const sql = `UPDATE threads SET ${fields.map((field) => `${columnOf(field)} = ?`).join()} WHERE id = ?`
      db.run(sql, ...fields.map((field) => cellOf(thread, field)), id)
      for (const field of fields) delete overrides.get(id)?.[field]
      return thread
    },

    /** Newest first. */
    page(projectId: ProjectId, after?: Thread, archived = false): Thread[] {
      const sql = `${SELECT} WHERE project_id = ? AND archived = ? AND (updated_at, id) < (?, ?) ORDER BY updated_at DESC, id DESC LIMIT ?`
      const before = after?.updatedAt ?? Number.MAX_SAFE_INTEGER
      return db.all(Row, sql, projectId, Number(archived), before, after?.id ?? '', limits.threadsPerPage)
    },

    /** Those that stay in sight however old they are. Newest first. */
    active: (): Thread[] =>
      db.all(
        Row,
        `${SELECT} WHERE NOT archived AND (pinned OR unread OR state = 'running' OR worktree != 'null')
          ORDER BY updated_at DESC LIMIT ${MOST_ACTIVE}`,
      ),

    withWorktree: (projectId: ProjectId): Thread[] =>
      db.all(Row, `${SELECT} WHERE project_id = ? AND worktree != 'null'`, projectId),

    inContest: (id: ContestId): Thread[] => db.all(Row, `${SELECT} WHERE contest_id = ? ORDER BY rowid`, id),

    /** Of those that work in `cwd` or a worktree, or else of the whole project. */
    latestUsed: (projectId: ProjectId, cwd: string): Thread | undefined =>
      db.first(
        Row,
        `${SELECT} WHERE project_id = ? AND state != 'new' AND parent = 'null' AND NOT archived
          ORDER BY (cwd = ? OR worktree != 'null') DESC, updated_at DESC LIMIT 1`,
        projectId,
        cwd,
      ),
  }
}
