import { Archive, CircleDot, Pencil, Pin, PinOff, Trash2 } from 'lucide-react'
import type { Thread } from '../../../../shared/threads.ts'
import { attempt } from '../../../connection/problems.ts'
import { openDialog } from '../../../state/dialogs.ts'
import { togglePin } from '../../../state/threadActions.ts'
import type { MenuEntry } from '../../../ui/Menu.tsx'
import { askToArchive } from '../history/archiving.ts'
import { markUnread } from '../history/unread.ts'

export function menuOf(thread: Thread): MenuEntry[] {
  const { id, pinned, unread } = thread
  return [
    {
      label: 'Rename…',
      icon: Pencil,
      command: 'thread/rename',
      onSelect: () => openDialog({ kind: 'rename', thread }),
    },
    { label: pinned ? 'Unpin' : 'Pin', icon: pinned ? PinOff : Pin, onSelect: () => togglePin(thread) },
    { label: unread ? 'Mark as read' : 'Mark as unread', icon: CircleDot, onSelect: () => markUnread(id, !unread) },
    'separator',
    { label: 'Archive', icon: Archive, command: 'thread/archive', onSelect: () => attempt(askToArchive(thread)) },
    { label: 'Delete…', icon: Trash2, danger: true, onSelect: () => openDialog({ kind: 'delete', thread }) },
  ]
}
