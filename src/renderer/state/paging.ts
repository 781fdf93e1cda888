import { create } from 'zustand'
import type { ProjectId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Thread } from '../../shared/threads.ts'
import { call } from '../connection/calls.ts'
import { addThreads, appState } from './appState.ts'

/**
 * For each project that may have older threads, those that its pages held, as they were then. The oldest loaded thread
 * cannot mark the place: it may be a pinned one, or a search's hit, from far beyond the last page.
 */
const usePaged = create<Partial<Record<ProjectId, Thread[]>>>(() => ({}))

export const useHasOlder = (projectId: ProjectId) => usePaged((paged) => paged[projectId] !== undefined)

/** A page can end between a child and its parent, which is older. */
export async function loadParents(threads: Thread[]): Promise<void> {
  const known = new Set(appState().threads.map(({ id }) => id))
  const missing = new Set(threads.flatMap(({ parent }) => (parent && !known.has(parent.id) ? [parent.id] : [])))
  if (missing.size === 0) return
  const parents = await Promise.all([...missing].map((threadId) => call('thread/read', { threadId })))
  addThreads(parents)
  await loadParents(parents)
}

/** To be called after each snapshot. */
export async function startPaging(): Promise<void> {
  const { projects, threads } = appState()
  for (const { id } of projects) {
    const page = threads
      .filter(({ projectId, archived }) => projectId === id && !archived)
      .slice(0, limits.threadsPerPage)
    usePaged.setState({ [id]: page.length === limits.threadsPerPage ? page : undefined })
  }
  await loadParents(threads)
}

export async function loadOlderThreads(projectId: ProjectId): Promise<void> {
  const paged = usePaged.getState()[projectId] ?? []
  const present = appState().threads.filter((thread) => thread.projectId === projectId)
  const times = new Map(present.map(({ id, updatedAt }) => [id, updatedAt]))
  // One that has since been deleted or written to is no longer where the page ended.
  const last = paged.findLast(({ id, updatedAt }) => times.get(id) === updatedAt) ?? present[0]
  const page = last ? await call('thread/list', { after: last.id }) : []
  addThreads(page)
  usePaged.setState({ [projectId]: page.length === limits.threadsPerPage ? [...paged, ...page] : undefined })
  await loadParents(page)
}
