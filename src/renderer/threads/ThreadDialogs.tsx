import { ArchivedDialog } from '../history/ArchivedDialog.tsx'
import { ArchiveDialog, DeleteDialog, RenameDialog } from '../history/Confirmations.tsx'
import { SearchDialog } from '../history/SearchDialog.tsx'
import { UndoArchive } from '../history/UndoArchive.tsx'
import { useNotifications } from '../overview/notifications.ts'
import { LandDialog } from '../worktrees/LandDialog.tsx'
import { useDialog } from './dialogs.ts'
import { useListCommands } from './threadCommands.ts'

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
