import { commandIds, commands, GROUPS } from '../../../shared/commands.ts'
import { Button } from '../../ui/Button.tsx'
import { keyboard } from '../../ui/keyboard/keyboard.ts'
import { Caps } from '../../ui/keyboard/Keys.tsx'
import { keysOf } from '../../ui/keyboard/shortcuts.ts'
import { Modal } from '../../ui/Modal.tsx'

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

export function ShortcutSheet({ onClose }: { onClose: () => void }) {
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
            <h3 className="soft">{name}</h3>
            <dl>
              {lines.map(
                ({ title, keys }) =>
                  keys && (
                    <div key={title} className="row">
                      <dt className="fill">{title}</dt>
                      <dd>
                        <Caps keys={keys} />
                      </dd>
                    </div>
                  ),
              )}
            </dl>
          </section>
        ))}
      </div>
    </Modal>
  )
}
