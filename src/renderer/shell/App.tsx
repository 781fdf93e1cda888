import { flushSync } from 'react-dom'
import { Panel } from 'react-resizable-panels'
import type { ThreadId } from '../../shared/ids.ts'
import { call, useAnswer } from '../connection/calls.ts'
import { useConnection } from '../connection/engine.ts'
import { FolderDialogs } from '../features/access/FolderDialogs.tsx'
import { useRefreshOnFocus } from '../features/receipts/refresh.ts'
import { TestDialog } from '../features/receipts/TestDialog.tsx'
import { Settings } from '../features/settings/Settings.tsx'
import { SetupBanners, Welcome } from '../features/settings/Welcome.tsx'
import { ArchivedDialog, UndoArchive } from '../features/threads/Archive.tsx'
import { useListCommands } from '../features/threads/commands.ts'
import { Comparison } from '../features/threads/Comparison.tsx'
import { ArchiveDialog, DeleteDialog, RenameDialog } from '../features/threads/Confirmations.tsx'
import { useNotifications } from '../features/threads/notifications.ts'
import { Overview } from '../features/threads/Overview.tsx'
import { SearchDialog } from '../features/threads/SearchDialog.tsx'
import { LandDialog } from '../features/worktrees/LandDialog.tsx'
import { addThreads, useAppLoaded, useListedThread, useProject } from '../state/appState.ts'
import { useCommand } from '../state/commands.ts'
import { useDialog } from '../state/dialogs.ts'
import { useKeptLoaded } from '../state/kept.ts'
import { useView } from '../state/view.ts'
import { keyboard } from '../ui/keyboard.tsx'
import { PaneEdge, Panes } from '../ui/Panes.tsx'
import { Banner, Boundary, ProblemToast } from '../ui/Status.tsx'
import { DesktopLink } from './desktop.ts'
import { Commands } from './palette/Commands.tsx'
import { Rail, Side, toggleSidebar, useSide } from './Side.tsx'
import { ThreadView } from './ThreadView.tsx'
import './shell.css'

function ConnectionBanner() {
  const status = useConnection()
  if (status === 'lost') {
    return (
      <Banner tone="warn" title="Connection lost">
        Trying again. What you have typed is kept.
      </Banner>
    )
  }
  if (status === 'unauthorized') {
    return (
      <Banner tone="bad" title="This page’s token is missing or wrong">
        Open the whole address that <code>warrant serve</code> printed. It changes each time Warrant starts.
      </Banner>
    )
  }
  return null
}

/** An old or archived thread is in no snapshot. One that cannot be read has been deleted. */
function Unloaded({ threadId }: { threadId: ThreadId }) {
  const { problem } = useAnswer(threadId, async () => addThreads([await call('thread/read', { threadId })]))
  return problem === null ? null : <Welcome />
}

function Screen() {
  const { selected, page } = useView()
  const thread = useListedThread(selected?.id)
  const project = useProject(thread?.projectId)
  if (page?.kind === 'settings') return <Settings />
  if (page?.kind === 'overview') return <Overview />
  if (page?.kind === 'contest') return <Comparison key={page.contestId} contestId={page.contestId} />
  if (thread && project) return <ThreadView key={thread.id} thread={thread} project={project} />
  return selected && !thread ? <Unloaded threadId={selected.id} /> : <Welcome />
}

/** What concerns threads on every screen: their commands, notifications and dialogs. */
function OpenDialog() {
  useListCommands()
  useNotifications()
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

/** The sidebar and its rail replace each other, which would drop the keyboard if it was in either. */
function toggleKeepingFocus(): void {
  const inside = document.activeElement?.closest('.side')
  flushSync(toggleSidebar)
  if (inside && !inside.isConnected) document.querySelector<HTMLElement>('[data-command="sidebar/toggle"]')?.focus()
}

function Window() {
  const docked = useSide(({ hidden, narrow }) => !hidden && !narrow)
  const view = useView()
  useCommand('sidebar/toggle', toggleKeepingFocus)
  useRefreshOnFocus()
  return (
    <div className="shell">
      {!docked && <Rail />}
      <Panes id="window" className="fill">
        {docked && (
          <>
            <Panel id="sidebar" defaultSize={264} minSize={200} maxSize={420} groupResizeBehavior="preserve-pixel-size">
              <Side />
            </Panel>
            <PaneEdge label="Resize the sidebar" />
          </>
        )}
        <Panel id="screen" minSize={docked ? 676 : 0}>
          <div className="pane">
            <ConnectionBanner />
            <Boundary name="This screen" resetKey={view}>
              <SetupBanners />
              <Screen />
            </Boundary>
          </div>
        </Panel>
      </Panes>
      <div className="shell-dialogs">
        <Boundary name="A dialog">
          <FolderDialogs />
          <OpenDialog />
          <UndoArchive />
          <TestDialog />
        </Boundary>
        <Boundary name="The command palette">
          <Commands />
        </Boundary>
      </div>
      {keyboard.desktop && <DesktopLink />}
    </div>
  )
}

export function App() {
  const loaded = [useAppLoaded(), useKeptLoaded()].every(Boolean)
  return (
    <Boundary name="Warrant’s window">
      {loaded ? <Window /> : <ConnectionBanner />}
      <ProblemToast />
    </Boundary>
  )
}
