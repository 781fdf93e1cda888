import { SquareTerminal } from 'lucide-react'
import type { ThreadId } from '../../shared/ids.ts'
import { useCommand } from '../commands/registry.ts'
import { PaneToggle } from '../inspector/PaneToggle.tsx'
import { attempt } from '../ui/problems.ts'
import { openShell, usePane } from './pane.ts'
import { useLastingTerminals } from './tabs.ts'
import './terminal.css'

export function TerminalToggle({ threadId }: { threadId: ThreadId }) {
  const open = usePane((pane) => pane.open)
  const terminals = useLastingTerminals(threadId)
  const running = terminals.filter(({ kind }) => kind === 'command').length
  const unseen = !open && running > 0

  function toggle(): void {
    usePane.setState({ open: !open, toFocus: !open && terminals.length > 0 ? 'viewed' : null })
    if (!open && terminals.length === 0) attempt(openShell(threadId))
  }

  useCommand('terminal/new', () => attempt(openShell(threadId)))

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
