import { Menu } from '@base-ui/react/menu'
import { Check, ChevronDown, ShieldOff } from 'lucide-react'
import { Mode } from '../../shared/access.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { accessTo } from '../permissions/access.ts'
import { modeWording } from '../permissions/wording.ts'
import { attempt } from '../ui/problems.ts'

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
      <Menu.Portal>
        <Menu.Positioner side="top" align="start" sideOffset={6}>
          <Menu.Popup className="menu mode-menu">
            <Menu.RadioGroup
              value={thread.mode}
              onValueChange={(mode) => attempt(call('thread/setMode', { threadId: thread.id, mode: Mode.parse(mode) }))}
            >
              {Mode.options.map((mode) => (
                <Menu.RadioItem key={mode} value={mode} className="mode-item" closeOnClick>
                  <span className={mode === 'full-access' ? 'bad' : undefined}>{modeWording[mode].label}</span>
                  <Menu.RadioItemIndicator className="mode-mark">
                    <Check />
                  </Menu.RadioItemIndicator>
                  <small className="soft">{modeWording[mode].detail}</small>
                </Menu.RadioItem>
              ))}
            </Menu.RadioGroup>
            {access === 'read' && (
              <small className="mode-note soft">
                This folder is granted for reading only. Open it again in another mode to let the sandbox write to it.
              </small>
            )}
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  )
}
