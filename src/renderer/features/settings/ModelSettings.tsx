import { Popover } from '@base-ui/react/popover'
import { useState } from 'react'
import type { Provider } from '../../../shared/models.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { Button } from '../../ui/Button.tsx'
import { Confirm } from '../../ui/Confirm.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Popup } from '../../ui/Popup.tsx'
import { Problem } from '../../ui/Problem.tsx'
import {
  Connected,
  ConnectForm,
  LocalServers,
  ModelChooser,
  WarningFor,
  apiNames,
  keyStates,
  nameOf,
} from '../models/index.ts'
import { Part } from './parts/Part.tsx'
import { Section } from './parts/Section.tsx'

function DefaultModel() {
  const { defaultModel: choice, providers } = useApp((app) => app.setup)
  const provider = providers.find(({ id }) => id === choice?.provider)
  return (
    <section className="settings-part" aria-label="Default model">
      <div className="row">
        <div className="fill prose">
          <h3>Default model</h3>
          <small className="soft">For threads that have chosen no other.</small>
        </div>
        <div className={choice ? 'prose' : 'soft'}>
          {choice ? nameOf(choice) : 'None'} {provider && <small className="soft">from {provider.name}</small>}
        </div>
        {providers.length > 0 && (
          <Popover.Root>
            <Popover.Trigger className="button">{choice ? 'Change…' : 'Choose…'}</Popover.Trigger>
            <Popup label="Choose the default model" side="bottom" align="end">
              <ModelChooser choice={choice} onChoose={(chosen) => call('model/setDefault', { choice: chosen })} />
            </Popup>
          </Popover.Root>
        )}
      </div>
      {choice && <WarningFor choice={choice} />}
    </section>
  )
}

function ProviderRow({ provider }: { provider: Provider }) {
  const { id, name, api, baseUrl, key, removable } = provider
  const [models, setModels] = useState<string[]>()
  const [dialog, setDialog] = useState<'key' | 'remove' | null>(null)
  const { busy, problem, run } = useAction()
  const close = () => setDialog(null)

  function test(): void {
    close()
    setModels(undefined)
    run(() => call('model/list', { provider: id }).then(setModels))
  }

  return (
    <li className="settings-provider" aria-label={name}>
      <div className="row">
        <div className="fill prose">
          <b>{name}</b> <small className={key === 'missing' ? 'warn' : 'soft'}>{keyStates[key]}</small>
          <small className="settings-detail soft">
            {baseUrl} · {apiNames[api]}
          </small>
        </div>
        <Button look="quiet" disabled={busy} onClick={test}>
          Test connection
        </Button>
        <Button look="quiet" onClick={() => setDialog('key')}>
          Key…
        </Button>
        {removable && (
          <Button look="quiet" onClick={() => setDialog('remove')}>
            Remove…
          </Button>
        )}
      </div>
      {models && <Connected models={models} />}
      <Problem message={problem} />
      {dialog === 'key' && (
        <Modal title={`The key for ${name}`} onClose={close}>
          <ConnectForm saved={provider} onConnected={test} />
        </Modal>
      )}
      {dialog === 'remove' && (
        <Confirm
          title={`Remove ${name}?`}
          verb="Remove"
          danger
          onConfirm={() => call('provider/remove', { provider: id })}
          onClose={close}
        >
          <p className="soft">
            Warrant forgets its settings{key === 'typed' && ' and its key'}. Threads that use it keep their history, and
            need another model to go on.
          </p>
        </Confirm>
      )}
    </li>
  )
}

export function ModelSettings() {
  const providers = useApp(({ setup }) => setup.providers)
  const [adding, setAdding] = useState(false)
  return (
    <Section title="Models" hint="Any server that speaks OpenAI’s or Anthropic’s API, hosted or on this machine.">
      <div className="card">
        <DefaultModel />
        <Part
          title="Providers"
          hint={
            providers.length > 0
              ? 'A thread can change between them from one turn to the next.'
              : 'None yet. Add one to start working.'
          }
          action={<Button onClick={() => setAdding(!adding)}>{adding ? 'Cancel' : 'Add provider…'}</Button>}
        >
          <ul className="settings-entries">
            {providers.map((provider) => (
              <ProviderRow key={provider.id} provider={provider} />
            ))}
          </ul>
          {adding && (
            <div className="settings-connect">
              <ConnectForm onConnected={() => setAdding(false)} />
            </div>
          )}
        </Part>
        <LocalServers />
      </div>
    </Section>
  )
}
