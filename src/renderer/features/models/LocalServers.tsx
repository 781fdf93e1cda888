import type { Result } from '../../../shared/methods.ts'
import { call, useAction, useCall } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { Button, Chip } from '../../ui/Button.tsx'
import { Problem } from '../../ui/Status.tsx'
import './models.css'

function LocalServer({ server: { preset, baseUrl, models } }: { server: Result<'provider/discover'>[number] }) {
  const { presets, providers, defaultModel } = useApp((app) => app.setup)
  const { busy, problem, run } = useAction()
  const name = presets.find(({ id }) => id === preset)?.name ?? preset
  const inUse = providers.some((each) => each.id === defaultModel?.provider && each.baseUrl === baseUrl)
  const used = inUse ? defaultModel?.model : null
  const draft = { preset, baseUrl, api: null, key: null }
  const connect = (model: string) => run(() => call('provider/connect', { draft, model }))
  return (
    <section className="local-server well grid" aria-label={name}>
      <p className="row">
        <b>{name}</b>
        <small className="soft clip">running at {new URL(baseUrl).host}</small>
      </p>
      <div className="local-models row wrap gap-6 scrolls">
        {models.map((model) => (
          <Chip key={model} className="accent" disabled={busy || model === used} onClick={() => connect(model)}>
            <span className="clip">
              {model === used ? 'Using' : 'Use'} {model}
            </span>
          </Chip>
        ))}
        {models.length === 0 && <small className="soft">It has no models yet. Load one, then look again.</small>}
      </div>
      <Problem message={problem} />
    </section>
  )
}

export function LocalServers() {
  const { latest, waiting, problem, again } = useCall('provider/discover', {})
  const servers = latest ?? []
  const hasDefault = useApp(({ setup }) => setup.defaultModel !== null)
  const found =
    servers.length > 0
      ? `Found on this machine${hasDefault ? '. The model that you pick becomes the default.' : ''}`
      : 'No local model server is running.'
  return (
    <section className="local-servers grid gap-4" aria-label="Local servers">
      <div className="row">
        <span className="fill soft">{waiting ? 'Looking for local model servers…' : found}</span>
        <Button look="quiet" disabled={waiting} onClick={again}>
          Look again
        </Button>
      </div>
      {servers.map((server) => (
        <LocalServer key={server.baseUrl} server={server} />
      ))}
      <Problem message={problem} />
    </section>
  )
}
