import { useAppLoaded } from '../connection/appState.ts'
import { ConnectionBanner } from '../connection/ConnectionBanner.tsx'
import { FolderDialogs } from '../folders/FolderDialogs.tsx'
import { SetupBanners } from '../setup/SetupBanners.tsx'
import { Screen } from '../threads/Screen.tsx'
import { Sidebar } from '../threads/Sidebar.tsx'
import { ThreadDialogs } from '../threads/ThreadDialogs.tsx'
import { ProblemToast } from '../ui/Problem.tsx'
import './shell.css'

export function App() {
  const loaded = useAppLoaded()
  return (
    <div className="shell">
      {loaded && <Sidebar />}
      <div className="shell-content">
        <ConnectionBanner />
        {loaded && (
          <>
            <SetupBanners />
            <Screen />
            <FolderDialogs />
            <ThreadDialogs />
          </>
        )}
      </div>
      <ProblemToast />
    </div>
  )
}
