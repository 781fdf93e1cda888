import { ShieldCheck, ShieldOff } from 'lucide-react'
import { useApp } from '../../state/appState.ts'
import { Section } from './parts/Section.tsx'
import { CheckAgain } from './setup/CheckAgain.tsx'

export function SandboxSettings() {
  const sandbox = useApp(({ setup }) => setup.sandbox)
  return (
    <Section title="Sandbox" hint="What keeps the agent’s commands inside the folders that you granted.">
      <div className="card">
        <div className="row">
          {sandbox.state === 'on' ? (
            <div className="fill">
              <b className="row good">
                <ShieldCheck />
                On, with {sandbox.backend}
              </b>
              <p className="soft">
                Commands see only the system, your toolchains and the folders granted to their project.
              </p>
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
    </Section>
  )
}
