import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { Thread } from '../../../shared/threads.ts'
import { appState } from '../../state/appState.ts'
import { type Folds, rowsOf, treeOf } from '../../state/threadTree.ts'

/** The rows whose children or attempts are hidden. */
export const useFolds = create(persist((): Folds => ({}), { name: 'folded' }))

export const toggleFold = (id: string) => useFolds.setState((folded) => ({ [id]: folded[id] ? undefined : true }))

/** The threads that the sidebar shows, from top to bottom. */
export function listedThreads(): Thread[] {
  const { projects, threads } = appState()
  return projects
    .flatMap(({ id }) => rowsOf(treeOf(threads.filter(({ projectId }) => projectId === id)), useFolds.getState()))
    .flatMap(({ node }) => (node.kind === 'thread' ? [node.thread] : []))
}
