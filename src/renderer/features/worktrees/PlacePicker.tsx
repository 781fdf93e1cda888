import { Columns3, Folder, GitBranch, Plus, X } from 'lucide-react'
import { useState } from 'react'
import { limits } from '../../../shared/limits.ts'
import type { Project, Thread } from '../../../shared/threads.ts'
import type { Branches } from '../../../shared/worktrees.ts'
import { useCall } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { isPlaced } from '../../state/threads.ts'
import { Button, IconButton, PickerChip } from '../../ui/Button.tsx'
import { Choices, Select } from '../../ui/Form.tsx'
import { Popup } from '../../ui/Menu.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { ModelChooser, useNameOf } from '../models/index.ts'
import { folderIsBusy, type Place, suggestedPlace, useChosenPlaces } from './place.ts'
import { WorktreeSetup } from './WorktreeSetup.tsx'
import './worktrees.css'

const FEWEST = 2

interface Props {
  thread: Thread
  project: Project
}

interface ModelsProps extends Props {
  models: Place['models']
  onChange: (models: Place['models']) => void
}

function AttemptModels({ thread, project, models, onChange }: ModelsProps) {
  const own = useApp(({ setup }) => thread.model ?? setup.defaultModel)
  const nameOf = useNameOf()
  return (
    <fieldset className="place-attempts">
      <legend>Attempts</legend>
      {models.map((model, index) => {
        const choice = model ?? own
        const name = choice ? nameOf(choice) : 'Choose a model'
        const label = `Model of attempt ${index + 1}`
        const chip = <PickerChip className="place-chip" aria-label={`${label}: ${name}`} text={name} />
        return (
          <div key={index} className="row">
            <span className="fill soft">Attempt {index + 1}</span>
            {!project.scripted && (
              <Popup trigger={chip} label={label} side="right" align="end">
                <ModelChooser choice={choice} onChoose={async (chosen) => onChange(models.with(index, chosen))} />
              </Popup>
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

const icons = { folder: Folder, worktree: GitBranch, contest: Columns3 }

function labelOf({ kind, start, models }: Place): string {
  if (kind === 'folder') return 'Project folder'
  const name = kind === 'worktree' ? 'Worktree' : `Best of ${models.length}`
  return start.kind === 'branch' ? `${name} from ${start.name}` : name
}

function startsOf({ names, current }: Branches) {
  const branches = names.map((name) => ({ value: name, label: name === current ? `${name} (current)` : name }))
  return [{ value: null, label: 'The current files, uncommitted work included' }, ...branches]
}

function Picker(props: Props) {
  const { thread, project } = props
  const [open, setOpen] = useState(false)
  const [settingUp, setSettingUp] = useState(false)
  const asked = useCall('project/branches', { projectId: project.id }, project.path)
  const branches = asked.latest?.problem === null ? asked.latest : null
  const busy = useApp((app) => folderIsBusy(thread, app))
  const place = useChosenPlaces((chosen) => chosen[thread.id]) ?? suggestedPlace(busy && branches !== null)
  const change = (changes: Partial<Place>) => useChosenPlaces.setState({ [thread.id]: { ...place, ...changes } })
  const Icon = icons[place.kind]

  const folder = busy ? 'Another thread is working there now.' : 'Edits your files where they are.'
  const apart = [
    { value: 'worktree', label: 'Worktree', detail: 'Its own copy and branch, to bring home later.' },
    { value: 'contest', label: 'Best of N', detail: 'Several attempts side by side. You keep one.' },
  ] as const

  const [text, tone] = [labelOf(place), place.kind === 'folder' ? '' : 'accent']
  const chip = (
    <PickerChip className={`place-chip ${tone}`} aria-label={`Works in: ${text}`} icon={<Icon />} text={text} />
  )

  function toggle(next: boolean): void {
    setOpen(next)
    if (next) asked.again()
  }

  function setUp(): void {
    setOpen(false)
    setSettingUp(true)
  }

  return (
    <>
      <Popup trigger={chip} open={open} onOpenChange={toggle} label="Where this thread works" side="top" align="start">
        <div className="place-options stack">
          <Choices
            legend="Where this thread works"
            value={place.kind}
            onChange={(kind) => change({ kind })}
            options={[{ value: 'folder', label: 'Project folder', detail: folder }, ...(branches ? apart : [])]}
          />
          {!branches && (
            <small className="soft prose">{asked.problem ?? asked.latest?.problem ?? 'Looking for branches…'}</small>
          )}
          {branches && place.kind !== 'folder' && (
            <Select
              label="Start from"
              options={startsOf(branches)}
              value={place.start.kind === 'branch' ? place.start.name : null}
              onChange={(name) => change({ start: name === null ? { kind: 'files' } : { kind: 'branch', name } })}
            />
          )}
          {place.kind === 'contest' && (
            <AttemptModels {...props} models={place.models} onChange={(models) => change({ models })} />
          )}
        </div>
        {place.kind !== 'folder' && (
          <div className="popup-foot row gap-2">
            <small className="fill soft">Need a .env or installed packages?</small>
            <Button look="quiet" onClick={setUp}>
              Worktree set-up…
            </Button>
          </div>
        )}
      </Popup>
      {settingUp && (
        <Modal title={`Set up the worktrees of ${project.name}`} onClose={() => setSettingUp(false)}>
          <WorktreeSetup project={project} onDone={() => setSettingUp(false)} />
        </Modal>
      )}
    </>
  )
}

/** Where a thread works is settled by its first message. */
export function PlacePicker(props: Props) {
  return isPlaced(props.thread) ? null : <Picker {...props} />
}
