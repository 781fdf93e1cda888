import { flushSync } from 'react-dom'
import { Panel } from 'react-resizable-panels'
import { FolderDialogs } from '../features/access/FolderDialogs.tsx'
import { useRefreshOnFocus } from '../features/receipts/refresh.ts'
import { TestDialog } from '../features/receipts/TestDialog.tsx'
import { SetupBanners } from '../features/settings/setup/SetupBanners.tsx'
import { useAppLoaded } from '../state/appState.ts'
import { useCommand } from '../state/commands.ts'
import { useKeptLoaded } from '../state/kept.ts'
import { useView } from '../state/view.ts'
import { Boundary } from '../ui/Boundary.tsx'
import { keyboard } from '../ui/keyboard/keyboard.ts'
import { PaneEdge, Panes } from '../ui/Panes.tsx'
import { ProblemToast } from '../ui/Problem.tsx'
import { ConnectionBanner } from './ConnectionBanner.tsx'
import { DesktopLink } from './DesktopLink.tsx'
import { Commands } from './palette/Commands.tsx'
import { Screen } from './Screen.tsx'
import { Rail, Side } from './Side.tsx'
import { toggleSidebar, useSide } from './sidebar.ts'
import { ThreadDialogs } from './ThreadDialogs.tsx'
import './shell.css'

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
          <div className="shell-content">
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
          <ThreadDialogs />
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
