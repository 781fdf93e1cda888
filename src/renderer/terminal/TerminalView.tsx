import { useEffect, useRef, useState } from 'react'
import type { Terminal } from '../../shared/threads.ts'
import { usePane } from './pane.ts'
import { attachScreen, type Screen } from './screen.ts'

function statusOf({ kind, interactive }: Terminal, ended: boolean, exitCode: number | undefined): string {
  if (ended) return exitCode === undefined ? 'Ended.' : `Ended with exit code ${exitCode}.`
  if (kind === 'shell') return 'Your own shell, outside the sandbox. The model does not see it.'
  return interactive
    ? 'The agent’s command. You can type; the model sees only what shows here.'
    : 'The agent’s command. It takes no input.'
}

export function TerminalView({ terminal, ended }: { terminal: Terminal; ended: boolean }) {
  const { id: terminalId, interactive } = terminal
  const element = useRef<HTMLDivElement>(null)
  const screen = useRef<Screen>(null)
  const [exitCode, setExitCode] = useState<number>()
  const wantsFocus = usePane((pane) => pane.toFocus === terminalId)

  useEffect(() => {
    if (!element.current) return undefined
    const attached = attachScreen(element.current, { terminalId, interactive, onExit: setExitCode })
    screen.current = attached
    return () => attached.dispose()
  }, [terminalId, interactive])

  useEffect(() => {
    if (!wantsFocus) return
    screen.current?.focus()
    usePane.setState({ toFocus: null })
  }, [wantsFocus])

  return (
    <div className="terminal-view" role="tabpanel" aria-label={terminal.title}>
      <div ref={element} className="terminal-screen" />
      <small className="terminal-status soft">{statusOf(terminal, ended, exitCode)}</small>
    </div>
  )
}
