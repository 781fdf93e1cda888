import { newId, type ProjectId, ThreadId, type ContestId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { NO_USAGE } from '../../shared/models.ts'
import { type Project, Thread } from '../../shared/threads.ts'
import type { Database } from './database.ts'
import type { Feed } from './feed.ts'
import { deleteThread } from './scrub.ts'
import { table, found } from './table.ts'

const MOST_ACTIVE = 500

export const UNTITLED = 'New thread'

/** What a thread has before it is used. A fork starts with these too. */
export const UNUSED = {
  progress: null,
  receipt: null,
  usage: NO_USAGE,
  context: null,
  contestId: null,
  waiting: false,
  checking: false,
  unread: false,
  pinned: false,
  archived: false,
} satisfies Partial<Thread>

export function threadTable(db: Database, feed: Feed, projectOf: (id: ProjectId) => Project) {
  const rows = table(db, 'threads', Thread)
  const overrides = new Map<ThreadId, Partial<Thread>>()

  function find(id: ThreadId): Thread | undefined {
    const thread = rows.first('id = ?', id)
    return thread && { ...thread, ...overrides.get(id) }
  }

  const get = (id: ThreadId): Thread => found(find(id), `There is no thread ${id}.`)

  const lineOf = (thread: Thread): Thread[] => [thread, ...(thread.parent ? lineOf(get(thread.parent.id)) : [])]

  const rootOf = (thread: Thread): string =>
    lineOf(thread).find(({ worktree }) => worktree)?.worktree?.path ?? projectOf(thread.projectId).path

  const childrenOf = (id: ThreadId): Thread[] =>
    rows.all("parent != 'null' AND json_extract(parent, '$.id') = ? ORDER BY rowid", id)

  const familyOf = (thread: Thread): Thread[] => [thread, ...childrenOf(thread.id).flatMap(familyOf)]

  function add(thread: Thread): Thread {
    rows.add(thread)
    feed.app({ type: 'thread/changed', thread })
    return thread
  }

  return {
    find,
    get,
    add,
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
    /** The folder whose files are the thread's: its worktree, its parent's, or the project's own. */
    rootOf,
    rootById: (id: ThreadId): string => rootOf(get(id)),

    create(projectId: ProjectId, details: Partial<Thread> = {}): Thread {
      const { path: cwd, mode } = projectOf(projectId)
      return add({
        ...UNUSED,
        ...{ id: newId(ThreadId), projectId, title: UNTITLED, cwd, mode, state: 'new', updatedAt: Date.now() },
        ...{ model: null, checks: null, spendingLimit: null, worktree: null, parent: null, planning: false },
        ...details,
      })
    },

    /** What a headless run's flags say holds in that process only, since the window shares the thread. */
    override: (id: ThreadId, changes: Partial<Thread>): void => void overrides.set(id, changes),

    /** For a thread whose first turn could not start. One that was used after all stays. */
    discard(id: ThreadId): void {
      const { state, worktree } = get(id)
      if (state !== 'new' || worktree) return
      deleteThread(db, id)
      feed.app({ type: 'thread/deleted', threadId: id })
    },

    update(id: ThreadId, changes: Partial<Thread>): Thread {
      rows.update(changes, 'id = ?', id)
      const overridden = overrides.get(id)
      if (overridden) for (const field of Object.keys(changes)) Reflect.deleteProperty(overridden, field)
      const thread = get(id)
      feed.app({ type: 'thread/changed', thread })
      return thread
    },

    /** Newest first. */
    page(projectId: ProjectId, after?: Thread, archived = false): Thread[] {
      const where = `project_id = ? AND archived = ? AND (updated_at, id) < (?, ?)
        ORDER BY updated_at DESC, id DESC LIMIT ${limits.threadsPerPage}`
      return rows.all(where, projectId, Number(archived), after?.updatedAt ?? Number.MAX_SAFE_INTEGER, after?.id ?? '')
    },

    /** Those that stay in sight however old they are. Newest first. */
    active: (): Thread[] =>
      rows.all(`NOT archived AND (pinned OR unread OR state = 'running' OR worktree != 'null')
        ORDER BY updated_at DESC LIMIT ${MOST_ACTIVE}`),

    withWorktree: (projectId: ProjectId): Thread[] => rows.all("project_id = ? AND worktree != 'null'", projectId),
    inContest: (id: ContestId): Thread[] => rows.all('contest_id = ? ORDER BY rowid', id),

    /** Of those that work in `cwd` or a worktree, or else of the whole project. */
    latestUsed(projectId: ProjectId, cwd: string): Thread | undefined {
      const where = `project_id = ? AND state != 'new' AND parent = 'null' AND NOT archived
        ORDER BY (cwd = ? OR worktree != 'null') DESC, updated_at DESC`
      return rows.first(where, projectId, cwd)
    },
  }
}
