import type { Params } from '../../../shared/methods.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { appState } from '../../state/appState.ts'
import { isPlaced } from '../../state/threadFacts.ts'
import { shownThreadId, showPage, useView } from '../../state/view.ts'
import { folderIsBusy, type Place, suggestedPlace, useChosenPlaces } from './place.ts'

async function placeOf(thread: Thread): Promise<Place> {
  const chosen = useChosenPlaces.getState()[thread.id]
  if (chosen) return chosen
  if (!folderIsBusy(thread, appState())) return suggestedPlace(false)
  const { problem } = await call('project/branches', { projectId: thread.projectId })
  return suggestedPlace(problem === null)
}

/** Sends an idle thread a message. A new thread goes where its picker says. */
export async function startTurn(
  thread: Thread,
  content: Pick<Params<'turn/start'>, 'text' | 'attachments'>,
): Promise<void> {
  const message = { ...content, threadId: thread.id }
  const place = isPlaced(thread) ? null : await placeOf(thread)
  if (place?.kind === 'contest') {
    const contestId = await call('contest/start', { ...message, start: place.start, models: place.models })
    if (shownThreadId(useView.getState()) === thread.id) showPage({ kind: 'contest', contestId })
  } else {
    await call('turn/start', place?.kind === 'worktree' ? { ...message, worktree: place.start } : message)
  }
}
