import { create } from 'zustand'
import type { FolderChoice } from '../../shared/setup.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import type { ArchivePreview } from '../../shared/worktrees.ts'
import { showFailure, showProblem, call } from '../connection/calls.ts'
import { appState } from './appState.ts'

type Dialog =
  | { kind: 'rename' | 'delete' | 'land'; thread: Thread }
  | { kind: 'archive'; thread: Thread; preview: ArchivePreview }
  | { kind: 'archived'; project: Project }
  | { kind: 'search' }

export const useDialog = create<Dialog | null>(() => null)

export const openDialog = (dialog: Dialog) => useDialog.setState(dialog, true)
export const closeDialog = () => useDialog.setState(null, true)

export interface FolderRequest {
  create: boolean
  /** Where the in-page picker starts. */
  start?: string
  /** The project that gets the folder. Without this or `relink`, the folder becomes a project. */
  addTo?: Project
  /** The project whose folder has moved there. */
  relink?: Project
}

/** While `choice` is null the user is still picking; after that, granting. */
export const useChoosing = create<{ request: FolderRequest; choice: FolderChoice | null } | null>(() => null)

export const stopChoosing = () => useChoosing.setState(null, true)

export function offerGrant(request: FolderRequest, choice: FolderChoice | null): void {
  if (choice) useChoosing.setState({ request, choice }, true)
}

export function chooseFolder(request: FolderRequest): void {
  // It may be about the folder that was chosen before.
  showProblem(null)
  if (appState().setup.host === 'browser') useChoosing.setState({ request, choice: null }, true)
  else showFailure(call('folder/choose', { create: request.create }).then((choice) => offerGrant(request, choice)))
}
