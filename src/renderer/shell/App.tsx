import { useApp, useAppLoaded } from '../connection/appState.ts'
import { ConnectionBanner } from '../connection/ConnectionBanner.tsx'
import { FolderDialogs } from '../folders/FolderDialogs.tsx'
import { Settings } from '../settings/Settings.tsx'
import { SetupBanners } from '../setup/SetupBanners.tsx'
import { Welcome } from '../setup/Welcome.tsx'
import { Sidebar } from '../threads/Sidebar.tsx'
import { ThreadView } from '../threads/ThreadView.tsx'
import { ProblemToast } from '../ui/Problem.tsx'
import { useView } from './view.ts'
import './shell.css'

function Screen() {
  const { selected, settingsOpen } = useView()
  const thread = useApp(({ threads }) => threads.find(({ id }) => id === selected?.id))
  const project = useApp(({ projects }) => projects.find(({ id }) => id === thread?.projectId))
  if (settingsOpen) return <Settings />
  return thread && project ? <ThreadView key={thread.id} thread={thread} project={project} /> : <Welcome />
}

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
          </>
        )}
      </div>
      <ProblemToast />
    </div>
  )
}
