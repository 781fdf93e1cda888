import type { ThreadId } from '../../../shared/ids.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { useApp } from '../../state/appState.ts'
import { attemptsOf } from '../../state/threadTree.ts'
import { showThread } from '../../state/view.ts'

/** Names another thread, loaded or not, and opens it. */
export function ThreadLink({ threadId }: { threadId: ThreadId }) {
  const loaded = useApp(({ threads }) => threads.find(({ id }) => id === threadId))
  const { value } = useAnswer(threadId, async () => loaded ?? call('thread/read', { threadId }))
  const thread = loaded ?? value
  // The attempts of a best of N share their title.
  const attempt = useApp(({ threads }) =>
    thread?.contestId ? attemptsOf(threads, thread.contestId).findIndex(({ id }) => id === threadId) + 1 : 0,
  )
  if (!thread) return 'Another thread'
  return (
    <button type="button" className="thread-link clip" title={thread.title} onClick={() => showThread(thread)}>
      {thread.title}
      {attempt > 0 && ` (attempt ${attempt})`}
    </button>
  )
}
