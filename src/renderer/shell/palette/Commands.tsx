import { useState } from 'react'
import { commandIds, commands, GROUPS } from '../../../shared/commands.ts'
import { useCommand } from '../../state/commands.ts'
import { chooseFolder } from '../../state/dialogs.ts'
import { showPage } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { Caps, keyboard } from '../../ui/keyboard.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { keysOf } from '../../ui/shortcuts.ts'
import { setTheme, useTheme } from '../../ui/theme.ts'
import { Palette } from './Palette.tsx'
import './commands.css'

const PANES = '.side, main, .inspector, .terminal-pane'

/** Where the keyboard lands in a pane, best first. */
const LANDINGS = ['textarea', '[aria-current="true"], [aria-selected="true"]', 'input, button, a[href], [tabindex="0"]']

function focusInside(pane: Element): boolean {
  return LANDINGS.flatMap((landing) => [...pane.querySelectorAll<HTMLElement>(landing)]).some((element) => {
    element.focus()
    return document.activeElement === element
  })
}

function focusPane(step: 1 | -1): void {
  const panes = [...document.querySelectorAll(PANES)]
  if (step < 0) panes.reverse()
  const next = panes.findIndex((pane) => pane.contains(document.activeElement)) + 1
  for (const pane of [...panes.slice(next), ...panes.slice(0, next)]) if (focusInside(pane)) return
}

type Line = { title: string; keys: string | null | undefined }

function linesOf(group: string): Line[] {
  const own = commandIds.filter((id) => commands[id].group === group)
  return own.filter((id) => commands[id].keys).map((id) => ({ title: commands[id].title, keys: keysOf(id, keyboard) }))
}

const sections: [string, Line[]][] = [
  ...GROUPS.map((group): [string, Line[]] => [group, linesOf(group)]),
  [
    'While writing a message',
    [
      { title: 'Send, or steer the running turn', keys: 'Enter' },
      { title: 'Queue for after the turn', keys: 'Alt+Enter' },
      { title: 'New line', keys: 'Shift+Enter' },
      { title: 'Recall an earlier message', keys: 'ArrowUp' },
    ],
  ],
  [
    'While typing in the terminal',
    [
      ...commandIds.map((id) => ({ title: commands[id].title, keys: commands[id].inTerminal })),
      { title: 'Paste', keys: 'Term+V' },
      { title: 'Leave the terminal', keys: commands['focus/next'].keys },
    ],
  ],
]

function Shortcut({ title, keys }: { title: string; keys: string }) {
  return (
    <div className="row">
      <dt className="fill">{title}</dt>
      <dd>
        <Caps keys={keys} />
      </dd>
    </div>
  )
}

function ShortcutSheet({ onClose }: { onClose: () => void }) {
  return (
    <Modal title="Keyboard shortcuts" wide onClose={onClose}>
      <div className="sheet-close">
        <Button look="quiet" onClick={onClose}>
          Close
        </Button>
      </div>
      <div className="sheet">
        {sections.map(([name, lines]) => (
          <section key={name}>
            <h3 className="small medium soft">{name}</h3>
            <dl>{lines.map(({ title, keys }) => keys && <Shortcut key={title} title={title} keys={keys} />)}</dl>
          </section>
        ))}
      </div>
    </Modal>
  )
}

/** The commands that belong to no one screen. */
export function Commands() {
  const [open, setOpen] = useState<'palette' | 'sheet' | null>(null)
  const theme = useTheme()
  useCommand('palette', () => setOpen('palette'))
  useCommand('shortcuts', () => setOpen('sheet'))
  useCommand('settings', () => showPage({ kind: 'settings' }))
  useCommand('folder/open', () => chooseFolder({ create: false }))
  useCommand('focus/next', () => focusPane(1))
  useCommand('focus/previous', () => focusPane(-1))
  useCommand('theme/light', theme === 'light' ? null : () => setTheme('light'))
  useCommand('theme/dark', theme === 'dark' ? null : () => setTheme('dark'))
  useCommand('theme/system', theme === 'system' ? null : () => setTheme('system'))

  const close = () => setOpen(null)
  if (open === 'palette') return <Palette onClose={close} />
  return open === 'sheet' && <ShortcutSheet onClose={close} />
}
