import { Plus, Square, X } from 'lucide-react'
import { Suspense, use } from 'react'
import type { ThreadId } from '../../shared/ids.ts'
import type { Terminal } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { openShell, showTerminal } from './pane.ts'
import { useTabs } from './tabs.ts'
import { TerminalView } from './TerminalView.tsx'
import './terminal.css'

/** xterm measures its cells once, so its font has to be there first. */
const fontLoaded = Promise.allSettled([document.fonts.load('12px "JetBrains Mono Variable"')])

function nameOf({ kind, title, ports }: Terminal): string {
  return kind === 'shell' ? 'your shell' : [`agent: ${title}`, ...ports.map((port) => `:${port}`)].join(' · ')
}

function Tabs({ threadId }: { threadId: ThreadId }) {
  use(fontLoaded)
  const { tabs, viewed, ended, dismiss } = useTabs(threadId)

  function closeButton(terminal: Terminal) {
    const { id, kind, title } = terminal
    const stop = () => call('terminal/close', { terminalId: id })
    if (ended && terminal === viewed) return <IconButton icon={X} label="Close the tab" onClick={() => dismiss(id)} />
    if (kind === 'command') return <IconButton icon={Square} label={`Stop ${title}`} onClick={() => attempt(stop())} />
    return <IconButton icon={X} label="Close the shell" onClick={() => attempt(stop().then(() => dismiss(id)))} />
  }

  return (
    <>
      <header className="bar row">
        <h2>Terminal</h2>
        <div className="terminal-tabs row" role="tablist" aria-label="Terminals">
          {tabs.map((terminal) => (
            <span key={terminal.id} className="terminal-tab chip">
              <button
                type="button"
                role="tab"
                className="clip"
                aria-selected={terminal === viewed}
                title={terminal.title}
                onClick={() => showTerminal(threadId, terminal.id)}
              >
                {nameOf(terminal)}
              </button>
              {closeButton(terminal)}
            </span>
          ))}
        </div>
        <IconButton icon={Plus} label="New shell" onClick={() => attempt(openShell(threadId))} />
      </header>
      {viewed ? (
        <TerminalView key={viewed.id} terminal={viewed} ended={ended} />
      ) : (
        <div className="terminal-empty">
          <p className="soft">The agent’s running commands show up here.</p>
          <Button onClick={() => attempt(openShell(threadId))}>Open a shell</Button>
        </div>
      )}
    </>
  )
}

export function TerminalPane({ threadId }: { threadId: ThreadId }) {
  return (
    <aside className="terminal-pane" aria-label="Terminal">
      <Suspense>
        <Tabs threadId={threadId} />
      </Suspense>
    </aside>
  )
}
