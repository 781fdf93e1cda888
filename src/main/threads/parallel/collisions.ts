import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import type { ThreadEvent } from '../../../shared/events.ts'
import type { ProjectId } from '../../../shared/ids.ts'
import type { Collision, Thread } from '../../../shared/threads.ts'
import type { Permissions } from '../../access/permissions.ts'
import type { Store } from '../../store/store.ts'
import type { Environment } from '../../system/environment.ts'
import { lastCommitted } from '../../worktrees/last-committed.ts'

const SETTLE_MS = 400
/** However many threads keep writing, looking takes a small share of the engine's time. */
const REST_FACTOR = 20
const LONGEST_REST_MS = 5000
const MOST_PATHS = 50

const mayFollowEdits = (event: ThreadEvent): boolean =>
  event.type === 'changes/outdated' ||
  (event.type === 'turn/changed' && event.turn.status !== 'running') ||
  (event.type === 'item/changed' && ['file_change', 'command_execution', 'landing'].includes(event.item.body.type))

/** Finds the threads of a project whose pending work meets in a file. */
export function createCollisions(store: Store, permissions: Permissions, environment: Environment) {
  const known = new Map<ProjectId, Collision[]>()
  const timers = new Map<ProjectId, NodeJS.Timeout>()
  const oneAtATime = pLimit(1)
  let restMs = SETTLE_MS
  let state: 'asleep' | 'following' | 'closed' = 'asleep'

  /** It costs nothing until there is a window that asks for them. */
  function all(): Collision[] {
    if (state === 'asleep') follow()
    return [...known.values()].flat()
  }

  function follow(): void {
    state = 'following'
    for (const { projectId } of store.threads.active()) soon(projectId)
    store.feed.on('thread', (threadId, event) => {
      const thread = mayFollowEdits(event) && store.threads.find(threadId)
      if (thread) soon(thread.projectId)
    })
    store.feed.on('app', (event) => {
      const id = event.type === 'thread/changed' ? event.thread.id : event.type === 'thread/deleted' && event.threadId
      for (const [projectId, found] of known)
        if (id && found.some(({ threads }) => threads.includes(id))) soon(projectId)
      if (event.type === 'thread/changed' && event.thread.worktree) soon(event.thread.projectId)
    })
  }

  function soon(projectId: ProjectId): void {
    if (state === 'closed' || timers.has(projectId)) return
    const timer = setTimeout(() => void oneAtATime(look, projectId).catch(console.error), restMs)
    timers.set(projectId, timer)
  }

  async function look(projectId: ProjectId): Promise<void> {
    timers.delete(projectId)
    const began = performance.now()
    // The queries run before its first wait.
    const finding = find(projectId)
    restMs = Math.min(Math.max(SETTLE_MS, REST_FACTOR * (performance.now() - began)), LONGEST_REST_MS)
    const found = await finding
    if (isDeepStrictEqual(found, known.get(projectId) ?? [])) return
    known.set(projectId, found)
    store.feed.app({ type: 'app/changed', changes: { collisions: all() } })
  }

  /** Attempts are meant to overlap, and a child starts from its parent's files. Those that share the folder have nothing to merge. */
  function compete(a: Thread, b: Thread): boolean {
    const { threads } = store
    const [lineA, lineB] = [threads.lineOf(a), threads.lineOf(b)]
    if (lineA.some(({ id }) => id === b.id) || lineB.some(({ id }) => id === a.id)) return false
    const [headA, headB] = [threads.headOf(a), threads.headOf(b)]
    if (headA.contestId && headA.contestId === headB.contestId && headA.id !== headB.id) return false
    return Boolean(a.worktree ?? b.worktree) || [a, b].every(({ state, unread }) => state === 'running' || unread)
  }

  async function find(projectId: ProjectId): Promise<Collision[]> {
    const active = store.threads.active().filter((thread) => thread.projectId === projectId)
    if (active.length < 2 && !active[0]?.worktree) return []
    const projectPath = store.projects.get(projectId).path
    const threads = new Map([...active, ...store.threads.page(projectId)].map((thread) => [thread.id, thread]))
    const edits = [...threads.values()]
      .filter(({ worktree }) => !worktree?.landed)
      .toSorted((a, b) => a.id.localeCompare(b.id))
      .flatMap((thread) =>
        store.edits
          .changedBy(thread.id, thread.worktree?.path ?? projectPath, store.turns.landedAt(thread.id))
          .map((edit) => ({ ...edit, thread })),
      )
    const shared = [...Map.groupBy(edits, ({ path }) => path)].filter(([, editors]) => editors.length > 1)
    const inPlace = shared.flatMap(([, editors]) => editors).filter(({ thread }) => !thread.worktree)
    const since = inPlace.reduce((first, { at }) => Math.min(first, at), Date.now())
    const asked = permissions.isGranted(projectPath) ? inPlace.map(({ path }) => path) : []
    const committed = await lastCommitted({ root: projectPath, env: environment }, asked, since)

    const pairs = new Map<string, Collision | null>()
    for (const [path, all] of shared) {
      const pending = all.filter(({ thread, at }) => thread.worktree ?? at > (committed.get(path) ?? 0))
      for (const [index, { thread: a }] of pending.entries()) {
        for (const { thread: b } of pending.slice(index + 1)) {
          const key = `${a.id} ${b.id}`
          if (!pairs.has(key)) pairs.set(key, compete(a, b) ? { threads: [a.id, b.id], paths: [] } : null)
          const paths = pairs.get(key)?.paths
          if (paths && paths.length < MOST_PATHS) paths.push(path)
        }
      }
    }
    return [...pairs.values()].filter((pair) => pair !== null)
  }

  async function close(): Promise<void> {
    state = 'closed'
    timers.forEach(clearTimeout)
    await oneAtATime(() => {})
  }

  return { all, close }
}

export type Collisions = ReturnType<typeof createCollisions>
