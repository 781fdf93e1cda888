import { ShieldCheck, ShieldOff } from 'lucide-react'
import { useApp } from '../connection/appState.ts'
import { CheckAgain } from '../setup/SetupBanners.tsx'
import { showSettings } from '../shell/view.ts'
import { Button } from '../ui/Button.tsx'
import { ModelSettings } from './ModelSettings.tsx'
import { ProjectSettings } from './ProjectSettings.tsx'
import { StorageSettings } from './StorageSettings.tsx'
import './settings.css'

function SandboxSettings() {
  const sandbox = useApp(({ setup }) => setup.sandbox)
  return (
    <section aria-label="Sandbox">
      <h2>Sandbox</h2>
      <div className="card">
        <div className="row">
          {sandbox.state === 'on' ? (
            <div className="fill">
              <b className="row good">
                <ShieldCheck />
                On, with {sandbox.backend}
              </b>
              <p className="soft">Commands see only the system, your toolchains and the folders granted below.</p>
            </div>
          ) : (
            <div className="fill prose">
              <b className="row warn">
                <ShieldOff />
                Off, so every command asks first
              </b>
              <p className="soft">{sandbox.cause}</p>
              <p>{sandbox.fix}</p>
            </div>
          )}
          <CheckAgain />
        </div>
      </div>
    </section>
  )
}

export function Settings() {
  const projects = useApp((app) => app.projects)
  return (
    <main className="settings">
      <header className="bar row">
        <h1 className="fill">Settings</h1>
        <Button onClick={() => showSettings(false)}>Done</Button>
      </header>
      <div className="settings-scroller">
        <ModelSettings />
        <SandboxSettings />
        <StorageSettings />
        {projects.map((project) => (
          <ProjectSettings key={project.id} project={project} />
        ))}
      </div>
    </main>
  )
}
