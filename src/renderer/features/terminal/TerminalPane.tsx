import { Tabs } from '@base-ui/react/tabs'
import { Plus, Search, Square, SquareTerminal, Trash2 } from 'lucide-react'
import { use } from 'react'
import { TerminalId, type ThreadId } from '../../../shared/ids.ts'
import type { Terminal } from '../../../shared/threads.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { runCommand, useCommand } from '../../state/commands.ts'
import { chooseTerminal, openShell, showTerminal } from '../../state/terminalPane.ts'
import { focusComposer } from '../../state/view.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { Empty } from '../../ui/Status.tsx'
import { useTabs } from './tabs.ts'
import { TerminalView } from './TerminalView.tsx'

/** xterm measures its cells once, so its font has to be there first. */
const fontLoaded = Promise.allSettled([document.fonts.load('12px "JetBrains Mono Variable"')])

function nameOf(terminal: Terminal, tabs: Terminal[]): string {
  const { kind, title, ports } = terminal
  if (kind === 'command') return [`agent: ${title}`, ...ports.map((port) => `:${port}`)].join(' · ')
  const number = tabs.filter((other) => other.kind === 'shell' && other.title === title).indexOf(terminal) + 1
  return number > 1 ? `${title} ${number}` : title
}

export function TerminalPane({ threadId }: { threadId: ThreadId }) {
  use(fontLoaded)
  const { tabs, viewed, ended, dismiss } = useTabs(threadId)
  const newShell = () => showFailure(openShell(threadId))
  const stoppable = viewed?.kind === 'command' && !ended

  function showNeighbour(step: 1 | -1): void {
    const next = viewed && tabs.at((tabs.indexOf(viewed) + step) % tabs.length)
    if (next) showTerminal(threadId, next.id)
  }

  /** A command's tab stays once it is stopped, to show how it ended. */
  async function close({ id }: Terminal): Promise<void> {
    if (!ended) await call('terminal/close', { terminalId: id })
    if (stoppable) return
    dismiss(id)
    if (tabs.length > 1) showNeighbour(-1)
    else focusComposer()
  }

  useCommand('terminal/next', tabs.length > 1 ? () => showNeighbour(1) : null)
  useCommand('terminal/previous', tabs.length > 1 ? () => showNeighbour(-1) : null)
  useCommand('terminal/close', viewed ? () => showFailure(close(viewed)) : null)

  return (
    <Tabs.Root
      className="terminal-pane pane"
      render={<aside aria-label="Terminal" />}
      value={viewed?.id ?? null}
      onValueChange={(id: unknown) => id !== null && chooseTerminal(threadId, TerminalId.parse(id))}
    >
      <header className="bar row">
        <h2>Terminal</h2>
        <div className="terminal-tabs">
          {viewed && (
            <Tabs.List className="row gap-6" aria-label="Terminals" activateOnFocus>
              {tabs.map((terminal) => (
                <Tabs.Tab
                  key={terminal.id}
                  value={terminal.id}
                  className="terminal-tab chip"
                  title={terminal.title}
                  onClick={() => showTerminal(threadId, terminal.id)}
                >
                  <span className="clip">{nameOf(terminal, tabs)}</span>
                </Tabs.Tab>
              ))}
            </Tabs.List>
          )}
        </div>
        <div className="terminal-tools row fixed gap-0">
          <IconButton icon={Plus} label="New shell" shortcut="terminal/new" onClick={newShell} />
          {viewed && (
            <>
              <IconButton
                icon={Search}
                label="Search the terminal"
                shortcut="terminal/find"
                onClick={() => runCommand('terminal/find')}
              />
              <IconButton
                icon={stoppable ? Square : Trash2}
                label={stoppable ? `Stop ${viewed.title}` : ended ? 'Close the tab' : 'Close the shell'}
                onClick={() => showFailure(close(viewed))}
              />
            </>
          )}
        </div>
      </header>
      {viewed ? (
        <Tabs.Panel key={viewed.id} value={viewed.id} className="terminal-view column fill sunken" tabIndex={-1}>
          <TerminalView threadId={threadId} terminal={viewed} ended={ended} />
        </Tabs.Panel>
      ) : (
        <div className="terminal-view column fill sunken">
          <Empty
            icon={SquareTerminal}
            title="Nothing is running"
            action={<Button onClick={newShell}>Open a shell</Button>}
          >
            The agent’s running commands will show here.
          </Empty>
        </div>
      )}
    </Tabs.Root>
  )
}
