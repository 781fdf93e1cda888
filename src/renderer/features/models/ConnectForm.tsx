import { useEffect, useRef, useState } from 'react'
import { CHATGPT } from '../../../shared/chatgpt.ts'
import { Api, apiNames, type Preset, type Provider, type ProviderDraft } from '../../../shared/models.ts'
import { call, useAction } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { Button } from '../../ui/Button.tsx'
import { Checkbox, Field, Form, optionsOf, Select } from '../../ui/Form.tsx'
import { Problem } from '../../ui/Status.tsx'
import { Connected, KEEP_KEY, KeyField, Suggestions } from './fields.tsx'
import './models.css'

interface Entry {
  url: string
  api: Api
  key: string
  model: string
}

const apis = optionsOf(Api.options, apiNames)

function keyPlaceholder(preset: Preset | undefined, known: Provider | undefined): string {
  if (known?.key === 'typed') return KEEP_KEY
  if (preset?.keyInEnvironment) return `Leave empty to use ${preset.envKey} from the environment`
  if (known?.key === 'environment') return 'Leave empty to use the key from the environment'
  return preset?.envKey ? `Paste a key, or set ${preset.envKey}` : 'Only if the server needs one'
}

interface Props {
  /** The provider that the form changes. */
  saved?: Provider
  /** What led here. It stands at its field until the form is tried. */
  fault?: { field: string; problem: string } | undefined
  onConnected?: () => void
}

export function ConnectForm({ saved, fault, onConnected }: Props) {
  const { presets, providers, defaultModel } = useApp((app) => app.setup)
  const likeliest = presets.find(({ keyInEnvironment }) => keyInEnvironment) ?? presets[0]
  const [presetId, setPresetId] = useState(saved ? saved.preset : (likeliest?.id ?? null))
  // One for each preset, so that a key typed for one provider is never sent to another.
  const [entries, setEntries] = useState(new Map<string | null, Entry>())
  const [tested, setTested] = useState<{ draft: string; models: string[] }>()
  const [askedOf, setAskedOf] = useState(presetId)
  const [asDefault, setAsDefault] = useState(false)
  const setsDefault = asDefault || defaultModel === null
  const [tried, setTried] = useState(false)
  const { busy, run, ...outcome } = useAction()
  const { problem, field } = fault && !tried ? fault : outcome
  const form = useRef<HTMLFormElement>(null)
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid]')?.focus(), [problem, field])

  const kinds = [
    ...presets.map(({ id, name }) => ({ value: id, label: name })),
    { value: null, label: 'Other, by URL' },
  ]
  const preset = presets.find(({ id }) => id === presetId)
  const entry = entries.get(presetId) ?? {
    url: saved?.baseUrl ?? ((preset?.local && preset.baseUrl) || ''),
    api: saved?.api ?? 'chat',
    key: '',
    model: (saved && saved.id === defaultModel?.provider ? defaultModel.model : preset?.suggestedModels[0]) ?? '',
  }
  const change = (changes: Partial<Entry>) => setEntries(new Map(entries).set(presetId, { ...entry, ...changes }))
  const draft: ProviderDraft = {
    ...(saved && { id: saved.id }),
    preset: saved ? null : presetId,
    baseUrl: entry.url.trim() || null,
    api: preset && !saved ? null : entry.api,
    key: entry.key.trim() || null,
  }
  const models = tested?.draft === JSON.stringify(draft) ? tested.models : undefined
  const address = draft.baseUrl ?? preset?.baseUrl ?? ''
  const known =
    saved && (saved.key !== 'typed' || URL.parse(address)?.origin === URL.parse(saved.baseUrl)?.origin)
      ? saved
      : providers.find((each) => each.preset !== CHATGPT && each.baseUrl === address)
  const asksForUrl = !preset?.baseUrl || preset.local
  const asksForApi = saved ? asksForUrl : !preset
  const shown = ['key', asksForUrl && 'baseUrl', asksForApi && 'api', setsDefault && 'model']
  const place = field && shown.includes(field) ? field : 'form'
  const problemAt = (where: string) => (askedOf === presetId && where === place ? problem : null)

  function ask(question: () => Promise<unknown>): void {
    setAskedOf(presetId)
    setTried(true)
    run(question)
  }

  async function test(): Promise<void> {
    setTested(undefined)
    setTested({ draft: JSON.stringify(draft), models: await call('provider/test', { draft }) })
  }

  const connect = () =>
    call('provider/connect', setsDefault ? { draft, model: entry.model } : { draft }).then(onConnected)

  return (
    <Form ref={form} aria-label="Connect a model" onSubmit={() => ask(connect)}>
      {!saved && <Select label="Provider" options={kinds} value={presetId} onChange={setPresetId} />}
      {asksForApi && (
        <Select
          label="API"
          problem={problemAt('api')}
          options={apis}
          value={entry.api}
          onChange={(api) => change({ api })}
        />
      )}
      {asksForUrl && (
        <Field
          label="Base URL"
          problem={problemAt('baseUrl')}
          required
          placeholder={preset?.addressHint ?? `https://HOST${entry.api === 'anthropic' ? '' : '/v1'}`}
          value={entry.url}
          onChange={(url) => change({ url })}
        />
      )}
      <KeyField
        problem={problemAt('key')}
        placeholder={keyPlaceholder(preset, known)}
        value={entry.key}
        onChange={(key) => change({ key })}
      />
      {defaultModel && (
        <Checkbox checked={asDefault} onChange={setAsDefault}>
          Make one of its models the default, in place of {defaultModel.model}
        </Checkbox>
      )}
      {setsDefault && (
        <>
          <Field
            label="Model"
            problem={problemAt('model')}
            required
            pattern=".*\S.*"
            placeholder="Type a name, or test the connection to list them"
            value={entry.model}
            onChange={(model) => change({ model })}
          />
          <Suggestions
            names={models?.length ? models : (preset?.suggestedModels ?? [])}
            typed={entry.model}
            chosen={entry.model}
            onPick={(model) => change({ model })}
          />
        </>
      )}
      {models && problem === null && <Connected models={models} />}
      <Problem message={problemAt('form')} />
      <div className="connect-actions row">
        <small className="fill soft">{busy && 'Asking the server…'}</small>
        <Button disabled={busy} onClick={() => ask(test)}>
          Test connection
        </Button>
        <Button look="primary" type="submit" disabled={busy}>
          Connect
        </Button>
      </div>
    </Form>
  )
}
