import { useEffect, useSyncExternalStore } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { shownThreadId, useView } from '../../state/view.ts'

export const windowIsWatched = () => document.visibilityState === 'visible' && document.hasFocus()

function onWatching(changed: () => void): () => void {
  const events = ['focus', 'blur', 'visibilitychange']
  for (const event of events) window.addEventListener(event, changed)
  return () => events.forEach((event) => window.removeEventListener(event, changed))
}

export const useWatched = () => useSyncExternalStore(onWatching, windowIsWatched)

/** The thread that was marked as unread while on screen. It stays so until the user has left it. */
let held: ThreadId | null = null
useView.subscribe((view) => {
  if (shownThreadId(view) !== held) held = null
})

export function markUnread(threadId: ThreadId, unread: boolean): void {
  if (threadId === shownThreadId(useView.getState())) held = unread ? threadId : null
  showFailure(call('thread/update', { threadId, unread }))
}

/** For as long as the thread is on screen, in a window that the user is looking at. */
export function useMarkRead({ id, unread }: Thread): void {
  const watched = useWatched()
  useEffect(() => {
    // A mark that stays because the connection dropped is not worth an alarm.
    if (unread && watched && held !== id) call('thread/update', { threadId: id, unread: false }).catch(() => {})
  }, [id, unread, watched])
}
