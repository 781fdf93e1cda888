import type { ContestId, ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'

/** A thread with its child agents, or a best of N with its attempts. */
export type Node =
  | { kind: 'thread'; id: ThreadId; thread: Thread; attempt: number | null; below: Node[] }
  | { kind: 'contest'; id: ContestId; thread: Thread; attempts: Thread[]; below: Node[] }

const numberOf = ({ parent }: Thread) => parent?.number ?? 0
const natural = new Intl.Collator('en', { numeric: true })

/** In an order that no later message changes, so that each keeps its number. */
export function attemptsOf(threads: Thread[], contestId: ContestId): Thread[] {
  const nameOf = ({ worktree, id }: Thread) => worktree?.branch ?? id
  // One that is still waiting for its worktree will get a later branch.
  const isLate = ({ worktree }: Thread) => Number(!worktree)
  return threads
    .filter((thread) => thread.contestId === contestId && !thread.parent)
    .toSorted((a, b) => isLate(a) - isLate(b) || natural.compare(nameOf(a), nameOf(b)))
}

/** Whether it is the thread with this id, or works for it. A thread shows the questions of all those. */
export function isWithin(thread: Thread, id: ThreadId | undefined, threads: Thread[]): boolean {
  if (thread.id === id) return true
  const parent = threads.find((other) => other.id === thread.parent?.id)
  return parent !== undefined && isWithin(parent, id, threads)
}

export const threadsIn = (node: Node): Thread[] => [
  ...(node.kind === 'thread' ? [node.thread] : []),
  ...node.below.flatMap(threadsIn),
]

/** Takes threads newest first, and leaves out the archived. Pinned ones lead; children are in the order they began. */
export function treeOf(threads: Thread[]): Node[] {
  const live = threads.filter(({ archived }) => !archived)
  const ids = new Set(live.map(({ id }) => id))
  const byParent = Map.groupBy(live, ({ parent }) => (parent && ids.has(parent.id) ? parent.id : null))
  const nodeOf = (thread: Thread, attempt: number | null): Node => ({
    kind: 'thread',
    id: thread.id,
    thread,
    attempt,
    below: (byParent.get(thread.id) ?? [])
      .toSorted((a, b) => numberOf(a) - numberOf(b))
      .map((child) => nodeOf(child, null)),
  })

  const groups = Map.groupBy(byParent.get(null) ?? [], ({ id, contestId }) => contestId ?? id)
  const nodes = [...groups.values()].flatMap(([thread, ...rivals]): Node[] => {
    if (!thread) return []
    // The attempt that was kept is a thread like any other.
    if (!thread.contestId || rivals.length === 0) return [nodeOf(thread, null)]
    const all = attemptsOf(threads, thread.contestId)
    const below = all.flatMap((attempt, index) => (attempt.archived ? [] : [nodeOf(attempt, index + 1)]))
    // The newest attempt has no title until it has started.
    const first = all.find(({ archived }) => !archived) ?? thread
    return [{ kind: 'contest', id: thread.contestId, thread: first, attempts: [thread, ...rivals], below }]
  })
  const isPinned = (node: Node) => threadsIn(node).some(({ pinned }) => pinned)
  return [...nodes.filter(isPinned), ...nodes.filter((node) => !isPinned(node))]
}

export type Folds = Partial<Record<string, boolean>>

/** The rows from top to bottom. */
export function rowsOf(nodes: Node[], folded: Folds, depth = 0): { node: Node; depth: number }[] {
  return nodes.flatMap((node) => [{ node, depth }, ...(folded[node.id] ? [] : rowsOf(node.below, folded, depth + 1))])
}
