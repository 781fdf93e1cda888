import { useState } from 'react'
import { CHATGPT } from '../../../shared/chatgpt.ts'
import { apiNames, type Provider } from '../../../shared/models.ts'
import { call, useAction } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { Button } from '../../ui/Button.tsx'
import { Popup } from '../../ui/Menu.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Status.tsx'
import {
  ChatGptAccount,
  Connected,
  ConnectForm,
  LocalServers,
  ModelChooser,
  useNameOf,
  WarningFor,
} from '../models/index.ts'
import { Part, RemoveDialog, Section, ServiceName } from './parts.tsx'

function DefaultModel() {
  const { defaultModel: choice, providers } = useApp((app) => app.setup)
  const provider = providers.find(({ id }) => id === choice?.provider)
  const nameOf = useNameOf()
  const change = <Button>{choice ? 'Change…' : 'Choose…'}</Button>
  const action = (
    <>
      <div className={choice ? 'prose' : 'soft'}>
        {choice ? nameOf(choice) : 'None'} {provider && <small className="soft">from {provider.name}</small>}
      </div>
      {providers.length > 0 && (
        <Popup trigger={change} label="Choose the default model" side="bottom" align="end">
          <ModelChooser choice={choice} onChoose={(chosen) => call('model/setDefault', { choice: chosen })} />
        </Popup>
      )}
    </>
  )
  return (
    <Part title="Default model" hint="For threads that have chosen no other." action={action}>
      {choice && <WarningFor choice={choice} />}
    </Part>
  )
}

function ProviderRow({ provider }: { provider: Provider }) {
  const { id, name, api, baseUrl, key, removable } = provider
  const [models, setModels] = useState<string[]>()
  const [dialog, setDialog] = useState<'edit' | 'remove' | null>(null)
  const { busy, problem, field, run } = useAction()
  const close = () => setDialog(null)

  function test(): void {
    close()
    setModels(undefined)
    run(() => call('provider/testSaved', { provider: id }).then(setModels))
  }

  return (
    <li className="settings-provider grid gap-2" aria-label={name}>
      <div className="row gap-2">
        <ServiceName name={name} keyState={key} detail={`${baseUrl} · ${apiNames[api]}`} />
        <Button look="quiet" disabled={busy} onClick={test}>
          Test connection
        </Button>
        <Button look="quiet" onClick={() => setDialog('edit')}>
          Edit…
        </Button>
        {removable && (
          <Button look="quiet" onClick={() => setDialog('remove')}>
            Remove…
          </Button>
        )}
      </div>
      {models && <Connected models={models} />}
      <Problem message={problem} />
      {dialog === 'edit' && (
        <Modal title={`Edit ${name}`} onClose={close}>
          <ConnectForm saved={provider} fault={field && problem ? { field, problem } : undefined} onConnected={test} />
        </Modal>
      )}
      {dialog === 'remove' && (
        <RemoveDialog name={name} onRemove={() => call('provider/remove', { provider: id })} onClose={close}>
          Warrant forgets its settings{key === 'typed' && ' and its key'}. Threads that use it keep their history, and
          need another model to go on.
        </RemoveDialog>
      )}
    </li>
  )
}

export function ModelSettings() {
  const providers = useApp(({ setup }) => setup.providers).filter(({ preset }) => preset !== CHATGPT)
  const [adding, setAdding] = useState(false)
  const hint =
    providers.length > 0
      ? 'A thread can change between them from one turn to the next.'
      : 'None yet. Add one to work with an API key or a server of your own.'
  return (
    <Section title="Models" hint="Any server that speaks OpenAI’s or Anthropic’s API, hosted or on this machine.">
      <div className="card">
        <DefaultModel />
        <Part title="ChatGPT plan" hint="With Plus or Pro you need no API key.">
          <ChatGptAccount />
        </Part>
        <Part
          title="Providers"
          hint={hint}
          action={<Button onClick={() => setAdding(!adding)}>{adding ? 'Cancel' : 'Add provider…'}</Button>}
          entries={providers.map((provider) => (
            <ProviderRow key={provider.id} provider={provider} />
          ))}
        >
          {adding && (
            <div className="settings-connect box">
              <ConnectForm onConnected={() => setAdding(false)} />
            </div>
          )}
        </Part>
        <LocalServers />
      </div>
    </Section>
  )
}
