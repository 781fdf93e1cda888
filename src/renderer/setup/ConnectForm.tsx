import { useState } from 'react'
import type { Setup } from '../../shared/setup.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { Button } from '../ui/Button.tsx'
import { Choices } from '../ui/Choices.tsx'
import { Field, Form } from '../ui/Form.tsx'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'

const SUGGESTIONS = 12

const storageHints: Record<Setup['keyStorage'], string> = {
  keychain: 'A typed key is kept in the system’s keychain.',
  memory: 'A typed key is kept in memory, only until Warrant ends.',
}

function keyPlaceholder({ connection, openAiKeyInEnvironment }: Setup, baseUrl: string | null): string {
  if (connection?.baseUrl === baseUrl && connection.key !== 'none') return 'Leave empty to keep the current key'
  if (baseUrl !== null) return 'A local server needs none'
  return openAiKeyInEnvironment ? 'Leave empty to use OPENAI_API_KEY from the environment' : 'sk-…'
}

function Suggestions({ names, typed, onPick }: { names: string[]; typed: string; onPick: (name: string) => void }) {
  const matching = names.includes(typed)
    ? names
    : names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()))
  if (matching.length === 0) return null
  return (
    <div className="suggestions row wrap">
      {matching.slice(0, SUGGESTIONS).map((name) => (
        <button
          key={name}
          type="button"
          className={name === typed ? 'chip accent' : 'chip'}
          onClick={() => onPick(name)}
        >
          <span className="clip">{name}</span>
        </button>
      ))}
      {matching.length > SUGGESTIONS && (
        <small className="soft">{matching.length - SUGGESTIONS} more: type to narrow</small>
      )}
    </div>
  )
}

export function ConnectForm({ onConnected }: { onConnected?: () => void }) {
  const setup = useApp((app) => app.setup)
  const { connection, suggestedModels } = setup
  const [server, setServer] = useState<'openai' | 'other'>(connection?.baseUrl ? 'other' : 'openai')
  const [url, setUrl] = useState(connection?.baseUrl ?? '')
  // Apart, so that a key typed for one server is never sent to the other.
  const [keys, setKeys] = useState({ openai: '', other: '' })
  const [models, setModels] = useState({
    openai: suggestedModels[0] ?? '',
    other: '',
    ...(connection && { [server]: connection.model }),
  })
  const [listed, setListed] = useState<{ baseUrl: string | null; names: string[] }>()
  const { busy, problem, run } = useAction()

  const endpoint = { baseUrl: server === 'openai' ? null : url.trim(), key: keys[server].trim() || null }
  const model = models[server]
  const setModel = (name: string) => setModels({ ...models, [server]: name })
  const names = listed?.baseUrl === endpoint.baseUrl ? listed.names : undefined

  const list = () =>
    run(async () => setListed({ baseUrl: endpoint.baseUrl, names: await call('model/list', endpoint) }))
  const connect = () => run(() => call('model/connect', { ...endpoint, model }).then(onConnected))

  return (
    <Form aria-label="Connect a model" onSubmit={connect}>
      <Choices<typeof server>
        legend="Server"
        across
        value={server}
        onChange={setServer}
        options={[
          { value: 'openai', label: 'OpenAI', detail: 'With an API key' },
          { value: 'other', label: 'Another server', detail: 'Any with the Responses API' },
        ]}
      />
      {server === 'other' && (
        <Field label="Base URL" required placeholder="http://localhost:11434/v1" value={url} onChange={setUrl} />
      )}
      <Field
        label="API key"
        type="password"
        placeholder={keyPlaceholder(setup, endpoint.baseUrl)}
        hint={storageHints[setup.keyStorage]}
        value={keys[server]}
        onChange={(key) => setKeys({ ...keys, [server]: key })}
      />
      <Field
        label="Model"
        required
        hint={names?.length === 0 ? 'This server lists no models. Type the name of one.' : undefined}
        action={
          <Button disabled={busy || endpoint.baseUrl === ''} onClick={list}>
            List models
          </Button>
        }
        value={model}
        onChange={setModel}
      />
      <Suggestions names={names ?? (server === 'openai' ? suggestedModels : [])} typed={model} onPick={setModel} />
      <Problem message={problem} />
      <Button look="primary" type="submit" disabled={busy}>
        {busy ? 'Asking the server…' : 'Connect'}
      </Button>
    </Form>
  )
}
