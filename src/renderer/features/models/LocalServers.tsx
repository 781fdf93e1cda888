import type { Result } from '../../../shared/methods.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { Button } from '../../ui/Button.tsx'
import { Problem } from '../../ui/Problem.tsx'
import './models.css'

function LocalServer({ server: { preset, baseUrl, models } }: { server: Result<'provider/discover'>[number] }) {
  const { presets, providers, defaultModel } = useApp((app) => app.setup)
  const { busy, problem, run } = useAction()
  const name = presets.find(({ id }) => id === preset)?.name ?? preset
  const inUse = providers.some((each) => each.id === defaultModel?.provider && each.baseUrl === baseUrl)
  const draft = { preset, baseUrl, api: null, key: null }
  return (
    <section className="local-server" aria-label={name}>
      <p className="row">
        <b>{name}</b>
        <small className="soft clip">running at {new URL(baseUrl).host}</small>
      </p>
      <div className="local-models row wrap">
        {models.map((model) => (
          <button
            key={model}
            type="button"
            className="chip accent"
            disabled={busy || (inUse && model === defaultModel?.model)}
            onClick={() => run(() => call('provider/connect', { draft, model }))}
          >
            <span className="clip">
              {inUse && model === defaultModel?.model ? 'Using' : 'Use'} {model}
            </span>
          </button>
        ))}
        {models.length === 0 && <small className="soft">It has no models yet. Load one, then look again.</small>}
      </div>
      <Problem message={problem} />
    </section>
  )
}

export function LocalServers() {
  const {
    latest: servers = [],
    waiting,
    problem,
    again,
  } = useAnswer('local servers', () => call('provider/discover', {}))
  const hasDefault = useApp(({ setup }) => setup.defaultModel !== null)
  const found =
    servers.length > 0
      ? `Found on this machine${hasDefault ? '. The model that you pick becomes the default.' : ''}`
      : 'No local model server is running.'
  return (
    <section className="local-servers" aria-label="Local servers">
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
