import type { ThreadId } from '../../shared/ids.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { showThread } from '../shell/view.ts'
import { useAnswer } from '../ui/answer.ts'

/** Names another thread, loaded or not, and opens it. */
export function ThreadLink({ threadId }: { threadId: ThreadId }) {
  const loaded = useApp(({ threads }) => threads.find(({ id }) => id === threadId))
  const { value } = useAnswer(threadId, async () => loaded ?? call('thread/read', { threadId }))
  const thread = loaded ?? value
  if (!thread) return 'Another thread'
  return (
    <button type="button" className="thread-link clip" title={thread.title} onClick={() => showThread(thread)}>
      {thread.title}
    </button>
  )
}
