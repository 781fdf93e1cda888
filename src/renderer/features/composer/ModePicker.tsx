import { Menu } from '@base-ui/react/menu'
import { ChevronDown, ShieldOff } from 'lucide-react'
import { Mode } from '../../../shared/access.ts'
import type { Project, Thread } from '../../../shared/threads.ts'
import { attempt } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { ChoiceMenu, MenuChoice } from '../../ui/ChoiceMenu.tsx'
import { accessTo, modeWording } from '../access/index.ts'
import { changeMode } from './ModeChange.tsx'

const READ_ONLY =
  'This folder is granted for reading only. Open it again in another mode to let the sandbox write to it.'

export function ModePicker({ thread, project }: { thread: Thread; project: Project }) {
  const access = useApp((app) => accessTo(project, app))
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
  return (
    <Menu.Root>
      <Menu.Trigger className={full ? 'chip bad' : 'chip'} aria-label={`Mode: ${label}`}>
        {full && <ShieldOff />}
        {label}
        <ChevronDown />
      </Menu.Trigger>
      <ChoiceMenu side="top" value={thread.mode} aside={access === 'read' && READ_ONLY}>
        {Mode.options.map((mode) => (
          <MenuChoice
            key={mode}
            value={mode}
            label={modeWording[mode].label}
            detail={modeWording[mode].detail}
            danger={mode === 'full-access'}
            onChoose={() => attempt(changeMode(thread, { mode }))}
          />
        ))}
      </ChoiceMenu>
    </Menu.Root>
  )
}
