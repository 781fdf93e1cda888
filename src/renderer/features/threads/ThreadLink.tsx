import type { ThreadId } from '../../../shared/ids.ts'
import type { Collision } from '../../../shared/threads.ts'
import { call, useAnswer } from '../../connection/calls.ts'
import { useApp, useListedThread } from '../../state/appState.ts'
import { attemptsOf } from '../../state/threadTree.ts'
import { showThread } from '../../state/view.ts'
import { Paths } from '../../ui/Literal.tsx'
import { Banner } from '../../ui/Status.tsx'
import './threads.css'

/** Names another thread, loaded or not, and opens it. */
export function ThreadLink({ threadId }: { threadId: ThreadId }) {
  const loaded = useListedThread(threadId)
  const { value } = useAnswer(threadId, async () => loaded ?? call('thread/read', { threadId }))
  const thread = loaded ?? value
  // The attempts of a best of N share their title.
  const attempt = useApp(({ threads }) =>
    thread?.contestId ? attemptsOf(threads, thread.contestId).findIndex(({ id }) => id === threadId) + 1 : 0,
  )
  if (!thread) return 'Another thread'
  return (
    <button type="button" className="thread-link accent clip" title={thread.title} onClick={() => showThread(thread)}>
      {thread.title}
      {attempt > 0 && ` (attempt ${attempt})`}
    </button>
  )
}

const otherIn = ({ threads: [a, b] }: Collision, threadId: ThreadId) => (a === threadId ? b : a)

export function Collisions({ threadId }: { threadId: ThreadId }) {
  const collisions = useApp((app) => app.collisions.filter(({ threads }) => threads.includes(threadId)))
  if (collisions.length === 0) return null
  return (
    <Banner tone="warn" title="Overlap">
      {collisions.map((collision) => (
        <span key={otherIn(collision, threadId)} className="collision">
          <ThreadLink threadId={otherIn(collision, threadId)} /> also changed{' '}
          <Paths paths={collision.paths} named={4} />.{' '}
        </span>
      ))}
    </Banner>
  )
}
