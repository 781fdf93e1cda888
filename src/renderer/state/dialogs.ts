import { create } from 'zustand'
import type { Project, Thread } from '../../shared/threads.ts'
import type { ArchivePreview } from '../../shared/worktrees.ts'

type Dialog =
  | { kind: 'rename' | 'delete' | 'land'; thread: Thread }
  | { kind: 'archive'; thread: Thread; preview: ArchivePreview }
  | { kind: 'archived'; project: Project }
  | { kind: 'search' }

export const useDialog = create<Dialog | null>(() => null)

export const openDialog = (dialog: Dialog) => useDialog.setState(dialog, true)
export const closeDialog = () => useDialog.setState(null, true)
