import { Archive, CircleDot, Pencil, Pin, PinOff, Trash2 } from 'lucide-react'
import type { Thread } from '../../../shared/threads.ts'
import { showFailure } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { useCommand } from '../../state/commands.ts'
import { openDialog } from '../../state/dialogs.ts'
import { canLand, newThread, togglePin } from '../../state/threads.ts'
import { isWithin } from '../../state/threadTree.ts'
import { showPage, showThread, useShownThreadId, useView } from '../../state/view.ts'
import type { MenuEntry } from '../../ui/Menu.tsx'
import { askToArchive } from './Archive.tsx'
import { askingThreads } from './attention.ts'
import { listedThreads } from './order.ts'
import { markUnread } from './unread.ts'

/** The project that a new thread goes to. */
export function useCurrentProject() {
  const projectId = useView(({ selected }) => selected?.projectId)
  return useApp(({ projects }) => projects.find(({ id }) => id === projectId) ?? projects[0])
}

/** The threads with an open question, apart from those that the screen shows. */
export function useAskingElsewhere(): Thread[] {
  const shownId = useShownThreadId()
  return useApp((app) => askingThreads(app).filter((thread) => !isWithin(thread, shownId, app.threads)))
}

function step(by: 1 | -1): void {
  const listed = listedThreads()
  const index = listed.findIndex(({ id }) => id === useView.getState().selected?.id)
  const next = listed.at(index < 0 ? 0 : (index + by) % listed.length)
  if (next) showThread(next)
}

/** What can be done from any screen. */
export function useListCommands(): void {
  const project = useCurrentProject()
  const [asking] = useAskingElsewhere()
  const any = useApp(({ threads }) => threads.some(({ archived }) => !archived))
  useCommand('overview', () => showPage(useView.getState().page?.kind === 'overview' ? null : { kind: 'overview' }))
  useCommand('history/search', () => openDialog({ kind: 'search' }))
  useCommand('thread/new', project ? () => showFailure(newThread(project.id)) : null)
  useCommand('thread/next', any ? () => step(1) : null)
  useCommand('thread/previous', any ? () => step(-1) : null)
  useCommand('thread/waiting', asking ? () => showThread(asking) : null)
}

/** What can be done with the thread on screen. */
export function useThreadCommands(thread: Thread): void {
  useCommand('thread/rename', () => openDialog({ kind: 'rename', thread }))
  useCommand('thread/pin', thread.archived ? null : () => togglePin(thread))
  useCommand('thread/archive', thread.archived ? null : () => showFailure(askToArchive(thread)))
  useCommand('thread/delete', () => openDialog({ kind: 'delete', thread }))
  useCommand('thread/land', canLand(thread) ? () => openDialog({ kind: 'land', thread }) : null)
}

export function menuOf(thread: Thread): MenuEntry[] {
  const { id, pinned, unread } = thread
  const dialog = (kind: 'rename' | 'delete') => () => openDialog({ kind, thread })
  return [
    { label: 'Rename…', icon: Pencil, command: 'thread/rename', onSelect: dialog('rename') },
    { label: pinned ? 'Unpin' : 'Pin', icon: pinned ? PinOff : Pin, onSelect: () => togglePin(thread) },
    { label: unread ? 'Mark as read' : 'Mark as unread', icon: CircleDot, onSelect: () => markUnread(id, !unread) },
    'separator',
    { label: 'Archive', icon: Archive, command: 'thread/archive', onSelect: () => showFailure(askToArchive(thread)) },
    { label: 'Delete…', icon: Trash2, danger: true, onSelect: dialog('delete') },
  ]
}
