import type { AppState } from '../../../shared/events.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { type Node, threadsIn, treeOf } from '../../state/threadTree.ts'

type Present = Pick<AppState, 'threads' | 'approvals'>

interface Standing {
  /** Any thread with a question, children too, and those that cannot go on by themselves. The oldest question leads. */
  needsYou: Thread[]
  running: Node[]
  /** Finished and not seen yet, or with work in a worktree that has not landed. */
  ready: Node[]
}

const heads = (node: Node) => (node.kind === 'contest' ? node.attempts : [node.thread])
const isStuck = ({ state, unread }: Thread) =>
  state === 'paused' || (unread && (state === 'failed' || state === 'interrupted'))
const awaitsReview = ({ state, unread, worktree }: Thread) => state !== 'new' && (unread || worktree?.landed === null)

/** The threads with an open question, in the order in which they asked. */
export function askingThreads({ threads, approvals }: Present): Thread[] {
  const asking = new Set(approvals.map(({ threadId }) => threadId))
  return [...asking].flatMap((threadId) => threads.find(({ id }) => id === threadId) ?? [])
}

/** A thread stands for its children, and a best of N for its attempts. */
export function standingOf(present: Present): Standing {
  const needsYou = askingThreads(present)
  const asking = new Set(needsYou)
  const standing: Standing = { needsYou, running: [], ready: [] }
  for (const node of treeOf(present.threads)) {
    const all = threadsIn(node)
    if (all.some((thread) => thread.state === 'running' && !asking.has(thread))) standing.running.push(node)
    else if (all.some((thread) => asking.has(thread))) continue
    else if (node.kind === 'thread' && isStuck(node.thread)) needsYou.push(node.thread)
    else if (heads(node).some(awaitsReview)) standing.ready.push(node)
  }
  return standing
}

/** The threads that ask something, and those that have ended unseen. A best of N ends once, with its last attempt. */
export function badgeCount({ threads, approvals }: Present): number {
  const running = new Set(threads.flatMap(({ state, contestId }) => (state === 'running' && contestId) || []))
  const ended = threads
    .filter(({ unread, state, parent, archived }) => unread && state !== 'running' && !parent && !archived)
    .filter(({ contestId }) => !contestId || !running.has(contestId))
  return new Set([...approvals.map(({ threadId }) => threadId), ...ended.map(({ id, contestId }) => contestId ?? id)])
    .size
}

export interface News {
  kind: 'asks' | 'ended' | 'contest-ended'
  thread: Thread
}

/** What is worth interrupting the user for: not a child's end, nor that of a turn which the user stopped. */
export function newsBetween(before: Present, now: Present): News[] {
  const news = new Map<ThreadId, News>()
  const known = new Set(before.approvals.map(({ itemId }) => itemId))
  for (const { itemId, threadId } of now.approvals) {
    const thread = !known.has(itemId) && now.threads.find(({ id }) => id === threadId)
    if (thread) news.set(threadId, { kind: 'asks', thread })
  }
  const wasRunning = new Set(before.threads.filter(({ state }) => state === 'running').map(({ id }) => id))
  for (const thread of now.threads) {
    const { id, state, parent, contestId } = thread
    if (!wasRunning.has(id) || state === 'running' || state === 'stopped' || parent) continue
    const rivals = now.threads.filter(
      (other) => contestId && other.contestId === contestId && other.id !== id && !other.archived,
    )
    if (rivals.some((rival) => rival.state === 'running')) continue
    news.set(id, { kind: rivals.length > 0 ? 'contest-ended' : 'ended', thread })
  }
  return [...news.values()]
}
