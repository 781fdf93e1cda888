import { create } from 'zustand'
import type { Thread } from '../../../../shared/threads.ts'
import { call } from '../../../connection/engine.ts'
import { openDialog } from '../../../state/dialogs.ts'
import { shownThreadId, showThread, useView } from '../../../state/view.ts'
import { listedThreads } from '../order.ts'

/** The thread whose archiving can still be undone with one click. */
export const useJustArchived = create<Thread | null>(() => null)

/** Runs what takes a thread off the list. If it was on screen, its neighbour takes its place. */
async function putAway(thread: Thread, method: 'thread/archive' | 'thread/delete'): Promise<void> {
  const listed = listedThreads().filter(
    ({ id, projectId, parent }) => id === thread.id || (projectId === thread.projectId && !parent),
  )
  const index = listed.findIndex(({ id }) => id === thread.id)
  const neighbour = listed.find(({ id }) => id === thread.parent?.id) ?? listed[index + 1] ?? listed[index - 1]
  await call(method, { threadId: thread.id })
  if (neighbour && shownThreadId(useView.getState()) === thread.id) showThread(neighbour)
}

export async function archive(thread: Thread): Promise<void> {
  await putAway(thread, 'thread/archive')
  useJustArchived.setState(thread, true)
}

export async function deleteThread(thread: Thread): Promise<void> {
  await putAway(thread, 'thread/delete')
  if (useJustArchived.getState()?.id === thread.id) useJustArchived.setState(null, true)
}

/** Asks first only when archiving would interrupt something or put work away. */
export async function askToArchive(thread: Thread): Promise<void> {
  const preview = await call('thread/previewArchive', { threadId: thread.id })
  if (preview.busy || preview.unmerged > 0 || preview.ignored.length > 0)
    openDialog({ kind: 'archive', thread, preview })
  else await archive(thread)
}

export async function restore(thread: Thread): Promise<void> {
  await call('thread/unarchive', { threadId: thread.id })
  if (useJustArchived.getState()?.id === thread.id) useJustArchived.setState(null, true)
  showThread(thread)
}
