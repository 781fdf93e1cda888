import { SquareTerminal } from 'lucide-react'
import type { ThreadId } from '../../shared/ids.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { openShell, usePane } from './pane.ts'
import { useLastingTerminals } from './tabs.ts'

export function TerminalToggle({ threadId }: { threadId: ThreadId }) {
  const open = usePane((pane) => pane.open)
  const terminals = useLastingTerminals(threadId)
  const running = terminals.filter(({ kind }) => kind === 'command').length

  function toggle(): void {
    usePane.setState({ open: !open })
    if (!open && terminals.length === 0) attempt(openShell(threadId))
  }

  return (
    <Button look="quiet" aria-label="Terminal" title="Terminal" aria-pressed={open} onClick={toggle}>
      <SquareTerminal />
      {!open && running > 0 ? (
        <span className="accent">{running} running</span>
      ) : (
        <span className="thread-toggle-name">Terminal</span>
      )}
    </Button>
  )
}
