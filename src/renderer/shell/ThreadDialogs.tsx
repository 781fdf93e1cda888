import { ArchivedDialog } from '../features/threads/history/ArchivedDialog.tsx'
import { ArchiveDialog, DeleteDialog, RenameDialog } from '../features/threads/history/Confirmations.tsx'
import { SearchDialog } from '../features/threads/history/SearchDialog.tsx'
import { UndoArchive } from '../features/threads/history/UndoArchive.tsx'
import { useNotifications } from '../features/threads/overview/notifications.ts'
import { useListCommands } from '../features/threads/sidebar/threadCommands.ts'
import { LandDialog } from '../features/worktrees/LandDialog.tsx'
import { useDialog } from '../state/dialogs.ts'

function OpenDialog() {
  const dialog = useDialog()
  switch (dialog?.kind) {
    case undefined:
      return null
    case 'search':
      return <SearchDialog />
    case 'archived':
      return <ArchivedDialog project={dialog.project} />
    case 'rename':
      return <RenameDialog thread={dialog.thread} />
    case 'archive':
      return <ArchiveDialog thread={dialog.thread} preview={dialog.preview} />
    case 'delete':
      return <DeleteDialog thread={dialog.thread} />
    case 'land':
      return dialog.thread.worktree && <LandDialog thread={dialog.thread} worktree={dialog.thread.worktree} />
  }
}

/** What concerns threads on every screen: their commands, notifications and dialogs. */
export function ThreadDialogs() {
  useListCommands()
  useNotifications()
  return (
    <>
      <OpenDialog />
      <UndoArchive />
    </>
  )
}
