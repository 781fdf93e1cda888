import { useState } from 'react'
import type { ModelChoice, Remedy } from '../../../shared/models.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { openSettings } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { Popup } from '../../ui/Menu.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { ManageUsage } from './ChatGpt.tsx'
import { ConnectForm } from './ConnectForm.tsx'
import { ModelChooser } from './ModelChooser.tsx'

/** Leads from a turn's error to where it can be mended. */
export function RemedyButton({ thread, remedy, problem }: { thread: Thread; remedy: Remedy; problem: string }) {
  const { providers, defaultModel } = useApp((app) => app.setup)
  const [editing, setEditing] = useState(false)
  const provider = providers.find(({ id }) => id === remedy.provider)
  const choose = (choice: ModelChoice) => call('thread/setModel', { threadId: thread.id, choice })
  const close = () => setEditing(false)
  switch (remedy.at) {
    case 'usage':
      return <ManageUsage />
    case 'signIn':
      return <Button onClick={() => openSettings('models')}>Sign in again…</Button>
    case 'model':
      return (
        <Popup trigger={<Button>Choose a model…</Button>} label="Choose a model" side="top" align="end">
          <ModelChooser choice={thread.model ?? defaultModel} onChoose={choose} />
        </Popup>
      )
    case 'key':
    case 'baseUrl':
      if (!provider) return null
      return (
        <>
          <Button onClick={() => setEditing(true)}>
            {remedy.at === 'key' ? 'Change the key…' : 'Check the address…'}
          </Button>
          {editing && (
            <Modal title={`Edit ${provider.name}`} onClose={close}>
              <ConnectForm saved={provider} fault={{ field: remedy.at, problem }} onConnected={close} />
            </Modal>
          )}
        </>
      )
  }
}
