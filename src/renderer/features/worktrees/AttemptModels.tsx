import { Popover } from '@base-ui/react/popover'
import { ChevronDown, Plus, X } from 'lucide-react'
import { limits } from '../../../shared/limits.ts'
import type { Project, Thread } from '../../../shared/threads.ts'
import { useApp } from '../../state/appState.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { Popup } from '../../ui/Popup.tsx'
import { ModelChooser, nameOf } from '../models/index.ts'
import type { Place } from './place.ts'

const FEWEST = 2

interface Props {
  thread: Thread
  project: Project
  models: Place['models']
  onChange: (models: Place['models']) => void
}

export function AttemptModels({ thread, project, models, onChange }: Props) {
  const own = useApp(({ setup }) => thread.model ?? setup.defaultModel)
  return (
    <fieldset className="place-attempts">
      <legend className="field-label">Attempts</legend>
      {models.map((model, index) => {
        const choice = model ?? own
        const name = choice ? nameOf(choice) : 'Choose a model'
        return (
          <div key={index} className="row">
            <span className="fill soft">Attempt {index + 1}</span>
            {!project.scripted && (
              <Popover.Root>
                <Popover.Trigger className="chip place-chip" aria-label={`Model of attempt ${index + 1}: ${name}`}>
                  <span className="clip">{name}</span>
                  <ChevronDown />
                </Popover.Trigger>
                <Popup label={`Model of attempt ${index + 1}`} side="right" align="end">
                  <ModelChooser choice={choice} onChoose={async (chosen) => onChange(models.with(index, chosen))} />
                </Popup>
              </Popover.Root>
            )}
            <IconButton
              icon={X}
              label={`Remove attempt ${index + 1}`}
              disabled={models.length <= FEWEST}
              onClick={() => onChange(models.toSpliced(index, 1))}
            />
          </div>
        )
      })}
      <Button look="quiet" disabled={models.length >= limits.attempts} onClick={() => onChange([...models, null])}>
        <Plus />
        Add an attempt
      </Button>
    </fieldset>
  )
}
