import { Popover } from '@base-ui/react/popover'
import { ChevronDown, Columns3, Folder, GitBranch } from 'lucide-react'
import { useState } from 'react'
import type { Project, Thread } from '../../../shared/threads.ts'
import type { Branches, Start } from '../../../shared/worktrees.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { useApp } from '../../state/appState.ts'
import { isPlaced } from '../../state/threadFacts.ts'
import { Button } from '../../ui/Button.tsx'
import { Choices } from '../../ui/Choices.tsx'
import { Select } from '../../ui/Field.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Popup } from '../../ui/Popup.tsx'
import { AttemptModels } from './AttemptModels.tsx'
import { folderIsBusy, type Place, suggestedPlace, useChosenPlaces } from './place.ts'
import { WorktreeSetup } from './WorktreeSetup.tsx'
import './worktrees.css'

interface Props {
  thread: Thread
  project: Project
}

const icons = { folder: Folder, worktree: GitBranch, contest: Columns3 }

function labelOf({ kind, start, models }: Place): string {
  if (kind === 'folder') return 'Project folder'
  const name = kind === 'worktree' ? 'Worktree' : `Best of ${models.length}`
  return start.kind === 'branch' ? `${name} from ${start.name}` : name
}

function StartPicker({
  branches,
  start,
  onChange,
}: {
  branches: Branches
  start: Start
  onChange: (start: Start) => void
}) {
  return (
    <Select
      label="Start from"
      value={start.kind === 'branch' ? start.name : null}
      onChange={(name) => onChange(name === null ? { kind: 'files' } : { kind: 'branch', name })}
      options={[
        { value: null, label: 'The current files, uncommitted work included' },
        ...branches.names.map((name) => ({
          value: name,
          label: name === branches.current ? `${name} (current)` : name,
        })),
      ]}
    />
  )
}

function Picker({ thread, project }: Props) {
  const [open, setOpen] = useState(false)
  const [settingUp, setSettingUp] = useState(false)
  const asked = useAnswer(project.path, () => call('project/branches', { projectId: project.id }))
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

  return (
    <>
      <Popover.Root
        open={open}
        onOpenChange={(next) => {
          setOpen(next)
          if (next) asked.again()
        }}
      >
        <Popover.Trigger
          className={place.kind === 'folder' ? 'chip place-chip' : 'chip place-chip accent'}
          aria-label={`Works in: ${labelOf(place)}`}
        >
          <Icon />
          <span className="clip">{labelOf(place)}</span>
          <ChevronDown />
        </Popover.Trigger>
        <Popup label="Where this thread works" side="top" align="start">
          <div className="place-options stack">
            <Choices<Place['kind']>
              legend="Where this thread works"
              value={place.kind}
              onChange={(kind) => change({ kind })}
              options={[{ value: 'folder', label: 'Project folder', detail: folder }, ...(branches ? apart : [])]}
            />
            {!branches && (
              <small className="soft prose">{asked.problem ?? asked.latest?.problem ?? 'Looking for branches…'}</small>
            )}
            {branches && place.kind !== 'folder' && (
              <StartPicker branches={branches} start={place.start} onChange={(start) => change({ start })} />
            )}
            {place.kind === 'contest' && (
              <AttemptModels
                thread={thread}
                project={project}
                models={place.models}
                onChange={(models) => change({ models })}
              />
            )}
          </div>
          {place.kind !== 'folder' && (
            <div className="place-foot row">
              <small className="fill soft">Need a .env or installed packages?</small>
              <Button
                look="quiet"
                onClick={() => {
                  setOpen(false)
                  setSettingUp(true)
                }}
              >
                Worktree set-up…
              </Button>
            </div>
          )}
        </Popup>
      </Popover.Root>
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
