import { Popover } from '@base-ui/react/popover'
import { ChevronDown } from 'lucide-react'
import type { ModelChoice } from '../../../shared/models.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { openSettings } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { Popup } from '../../ui/Popup.tsx'
import { ModelChooser, nameOf } from '../models/index.ts'

export function ModelPicker({ thread }: { thread: Thread }) {
  const { defaultModel, providers } = useApp((app) => app.setup)
  const choice = thread.model ?? defaultModel
  const usable = providers.some(({ id, key }) => id === choice?.provider && key !== 'missing')
  const label = choice ? nameOf(choice) : 'Choose a model'
  const choose = (chosen: ModelChoice | null) => call('thread/setModel', { threadId: thread.id, choice: chosen })

  if (providers.length === 0) {
    return (
      <button type="button" className="chip warn" onClick={() => openSettings('models')}>
        Connect a model
      </button>
    )
  }
  return (
    <Popover.Root>
      <Popover.Trigger className={`chip composer-model ${usable ? '' : 'warn'}`} aria-label={`Model: ${label}`}>
        <span className="clip">{label}</span>
        <ChevronDown />
      </Popover.Trigger>
      <Popup label="Choose a model" side="top" align="start">
        <ModelChooser choice={choice} onChoose={choose} />
        <div className="composer-model-foot row">
          <small className="fill soft">Holds from the next turn.</small>
          {thread.model && defaultModel && (
            <Popover.Close className="button button-quiet" onClick={() => attempt(choose(null))}>
              Use the default
            </Popover.Close>
          )}
          <Button look="quiet" onClick={() => openSettings('models')}>
            Providers…
          </Button>
        </div>
      </Popup>
    </Popover.Root>
  )
}
