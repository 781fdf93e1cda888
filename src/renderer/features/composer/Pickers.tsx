import { Popover } from '@base-ui/react/popover'
import { ListChecks, ShieldOff } from 'lucide-react'
import { create } from 'zustand'
import { Mode, narrowed } from '../../../shared/access.ts'
import type { Params } from '../../../shared/methods.ts'
import type { ModelChoice } from '../../../shared/models.ts'
import type { Project, Thread } from '../../../shared/threads.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { useCommand } from '../../state/commands.ts'
import { openSettings } from '../../state/view.ts'
import { Button, Chip, PickerChip } from '../../ui/Button.tsx'
import { counted } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { ChoiceMenu, MenuChoice, Popup } from '../../ui/Menu.tsx'
import { Confirm } from '../../ui/Modal.tsx'
import { limitWording, modeWording, useAccess } from '../access/index.ts'
import { ModelChooser, PlanInUse, useNameOf } from '../models/index.ts'

const READ_ONLY =
  'This folder is granted for reading only. Open it again in another mode to let the sandbox write to it.'

export function ModePicker({ thread, project }: { thread: Thread; project: Project }) {
  const access = useAccess(project)
  const limit = useApp(({ setup }) => setup.modeLimit)
  const full = thread.mode === 'full-access'
  const { label } = modeWording[thread.mode]
  if (thread.parent) {
    return (
      <span className={full ? 'chip bad' : 'chip'} title="A child agent works in its parent’s mode">
        {full && <ShieldOff />}
        {label}, from its parent
      </span>
    )
  }
  const trigger = (
    <PickerChip
      className={full ? 'bad' : ''}
      aria-label={`Mode: ${label}`}
      icon={full && <ShieldOff />}
      text={label}
      // The user may have lifted the limit since the settings were read.
      onClick={() => limit && showFailure(call('setup/refresh', {}))}
    />
  )
  return (
    <ChoiceMenu
      trigger={trigger}
      side="top"
      value={thread.mode}
      hint={limit ? limitWording(limit) : access === 'read' && READ_ONLY}
    >
      {Mode.options.map((mode) => (
        <MenuChoice
          key={mode}
          value={mode}
          {...modeWording[mode]}
          danger={mode === 'full-access'}
          disabled={narrowed(mode, limit) !== mode}
          onChoose={() => showFailure(changeMode(thread, { mode }))}
        />
      ))}
    </ChoiceMenu>
  )
}

export function ModelPicker({ thread }: { thread: Thread }) {
  const { defaultModel, providers } = useApp((app) => app.setup)
  const choice = thread.model ?? defaultModel
  const usable = providers.some(({ id, key }) => id === choice?.provider && key !== 'missing')
  const nameOf = useNameOf()
  const label = choice ? nameOf(choice) : 'Choose a model'
  const choose = (chosen: ModelChoice | null) => call('thread/setModel', { threadId: thread.id, choice: chosen })

  if (providers.length === 0) {
    return (
      <Chip className="warn" onClick={() => openSettings('models')}>
        Connect a model
      </Chip>
    )
  }
  const trigger = (
    <PickerChip className={`composer-model ${usable ? '' : 'warn'}`} aria-label={`Model: ${label}`} text={label} />
  )
  return (
    <>
      <Popup trigger={trigger} label="Choose a model" side="top" align="start">
        <ModelChooser choice={choice} onChoose={choose} />
        <div className="popup-foot row gap-2">
          <small className="fill soft">Holds from the next turn.</small>
          {thread.model && defaultModel && (
            <Popover.Close className="button button-quiet" onClick={() => showFailure(choose(null))}>
              Use the default
            </Popover.Close>
          )}
          <Button look="quiet" onClick={() => openSettings('models')}>
            Providers…
          </Button>
        </div>
      </Popup>
      <PlanInUse provider={choice?.provider} />
    </>
  )
}

export function PlanToggle({ thread }: { thread: Thread }) {
  const toggle = () => showFailure(changeMode(thread, { planning: !thread.planning }))
  useCommand('composer/plan', toggle)
  return (
    <Chip
      className={thread.planning ? 'accent' : ''}
      aria-pressed={thread.planning}
      title="Explore without changing anything, and end with a plan for you to edit and approve"
      onClick={toggle}
    >
      <ListChecks />
      Plan
    </Chip>
  )
}

type Change = Params<'thread/previewMode'>['to']

const useAsking = create<{ to: Change; commands: string[]; answer: (agreed: boolean) => void } | null>(() => null)

/** Asks first if that would end commands. Resolves to whether the change was made. */
export async function changeMode({ id: threadId }: Thread, to: Change): Promise<boolean> {
  const commands = await call('thread/previewMode', { threadId, to })
  if (commands.length > 0) {
    const agreed = await new Promise<boolean>((answer) => useAsking.setState({ to, commands, answer }, true))
    useAsking.setState(null, true)
    if (!agreed) return false
  }
  await ('mode' in to ? call('thread/setMode', { threadId, ...to }) : call('thread/update', { threadId, ...to }))
  return true
}

export function ModeChange() {
  const asking = useAsking()
  if (!asking) return null
  const { to, commands, answer } = asking
  const [mode, them] = ['mode' in to ? modeWording[to.mode].label : 'Plan', commands.length === 1 ? 'it' : 'them']
  return (
    <Confirm
      title={`End ${counted(commands.length, 'running command')}?`}
      verb={`End ${them} and switch`}
      danger
      onConfirm={async () => answer(true)}
      onClose={() => answer(false)}
    >
      <p>
        “{mode}” allows less than {commands.length === 1 ? 'this command has' : 'these commands have'}, so switching
        ends {them} at once.
      </p>
      <ul className="well">
        {commands.map((command, index) => (
          <li key={index} className="clip">
            <Literal text={command} clip />
          </li>
        ))}
      </ul>
      <p className="soft">To let a command finish what it is writing, cancel and switch later.</p>
    </Confirm>
  )
}
