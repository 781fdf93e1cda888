import { create } from 'zustand'
import type { ProjectId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { addThreads, appState } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { useView } from '../shell/view.ts'

/** The projects whose oldest thread has been loaded. */
export const useFullyListed = create<Partial<Record<ProjectId, true>>>(() => ({}))

/** Resolves to whether there may be still older ones. */
export async function loadOlderThreads(projectId: ProjectId): Promise<boolean> {
  const oldest = appState().threads.findLast((thread) => thread.projectId === projectId)
  if (!oldest) return false
  const page = await call('thread/list', { after: oldest.id })
  addThreads(page)
  const more = page.length >= limits.threadsPerPage
  if (!more) useFullyListed.setState({ [projectId]: true })
  return more
}

/** A snapshot holds only the first pages, and the selected thread may be on a later one. */
export async function findSelectedThread(): Promise<void> {
  useFullyListed.setState({}, true)
  const { selected } = useView.getState()
  if (!selected) return
  let more = true
  while (more && !appState().threads.some(({ id }) => id === selected.id)) {
    more = await loadOlderThreads(selected.projectId)
  }
}
