import { ArrowUpRight, SquareTerminal } from 'lucide-react'
import type { ThreadId } from '../../../shared/ids.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { useCommand } from '../../state/commands.ts'
import { openShell, usePane } from '../../state/terminalPane.ts'
import { useThread } from '../../state/threadState.ts'
import { Chip } from '../../ui/Button.tsx'
import { PaneToggle } from '../../ui/Panes.tsx'
import { openOutside } from '../../ui/text/Links.tsx'
import { useLastingTerminals } from './tabs.ts'
import './terminal.css'

export function TerminalToggle({ threadId }: { threadId: ThreadId }) {
  const open = usePane((pane) => pane.open)
  const terminals = useLastingTerminals(threadId)
  const running = terminals.filter(({ kind }) => kind === 'command').length
  const unseen = !open && running > 0

  function toggle(): void {
    usePane.setState({ open: !open, toFocus: !open && terminals.length > 0 ? 'viewed' : null })
    if (!open && terminals.length === 0) showFailure(openShell(threadId))
  }

  useCommand('terminal/new', () => showFailure(openShell(threadId)))

  return (
    <PaneToggle
      command="terminal/toggle"
      pane=".terminal-pane"
      label={unseen ? `Terminal, ${running} running` : 'Terminal'}
      title="Terminal"
      open={open}
      onToggle={toggle}
    >
      <SquareTerminal />
      {unseen ? (
        <span className="accent">{running} running</span>
      ) : (
        <span className="thread-toggle-name">Terminal</span>
      )}
    </PaneToggle>
  )
}

export function PortChips({ threadId }: { threadId: ThreadId }) {
  const terminals = useThread(threadId, (state) => state.terminals)
  return (
    <div className="port-chips row fixed gap-6">
      {terminals.flatMap(({ id: terminalId, title, ports }) =>
        ports.map((port) => (
          <Chip
            key={`${terminalId}:${port}`}
            className="accent"
            aria-label={`Open port ${port}`}
            title={`Open in your browser: ${title}`}
            onClick={() => showFailure(call('port/expose', { terminalId, port }).then(openOutside))}
          >
            :{port}
            <ArrowUpRight />
          </Chip>
        )),
      )}
    </div>
  )
}
