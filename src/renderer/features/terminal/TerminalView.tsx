import { ClipboardPaste, Copy, MessageSquarePlus, Search, TextSelect } from 'lucide-react'
import { type Ref, useEffect, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Terminal } from '../../../shared/threads.ts'
import { showFailure } from '../../connection/calls.ts'
import { useCommand } from '../../state/commands.ts'
import { usePane } from '../../state/terminalPane.ts'
import { Button } from '../../ui/Button.tsx'
import { FindField } from '../../ui/FindField.tsx'
import { withKeys } from '../../ui/keyboard.tsx'
import { ContextMenu, type MenuEntry } from '../../ui/Menu.tsx'
import { addToDraft } from '../composer/index.ts'
import { attachScreen, type Screen, searchMarks } from './screen.ts'

/** The search addon marks and counts no more. */
const MOST = 1000

function tally(index: number, count: number): string {
  if (count === 0) return 'No matches'
  const all = count >= MOST ? `${MOST}+` : count
  return index < 0 ? `${all} matches` : `${index + 1} of ${all}`
}

interface FindProps {
  screen: Screen
  ref: Ref<HTMLInputElement>
  onClose: () => void
}

function TerminalFind({ screen: { search }, ref, onClose }: FindProps) {
  const [query, setQuery] = useState('')
  const [found, setFound] = useState('')
  useEffect(() => {
    const listening = search.onDidChangeResults(({ resultIndex, resultCount }) =>
      setFound(tally(resultIndex, resultCount)),
    )
    return () => listening.dispose()
  }, [search])

  const earlier = (text = query) => search.findPrevious(text, { decorations: searchMarks() })
  const later = () => search.findNext(query, { decorations: searchMarks() })

  function close(): void {
    search.clearDecorations()
    onClose()
  }

  return (
    <search className="terminal-status line-above terminal-find row fixed">
      <FindField
        ref={ref}
        label="Find in the terminal"
        value={query}
        tally={query && found}
        found={query !== ''}
        onChange={(text) => {
          setQuery(text)
          earlier(text)
        }}
        onStep={(direction) => (direction === 'earlier' ? earlier() : later())}
        onClose={close}
      />
    </search>
  )
}

function statusOf({ kind, interactive }: Terminal, ended: boolean, exitCode: number | undefined): string {
  if (ended) return exitCode === undefined ? 'Ended.' : `Ended with exit code ${exitCode}.`
  if (kind === 'shell') return 'Your own shell, outside the sandbox. The model does not see it.'
  return interactive
    ? 'The agent’s command. You can type; the model sees only what shows here.'
    : 'The agent’s command. It takes no input.'
}

interface Props {
  threadId: ThreadId
  terminal: Terminal
  ended: boolean
}

export function TerminalView({ threadId, terminal, ended }: Props) {
  const { id: terminalId, interactive } = terminal
  const element = useRef<HTMLDivElement>(null)
  const findField = useRef<HTMLInputElement>(null)
  const [screen, setScreen] = useState<Screen>()
  const [exitCode, setExitCode] = useState<number>()
  const [selected, setSelected] = useState(false)
  const [finding, setFinding] = useState(false)
  const wantsFocus = usePane((pane) => pane.toFocus === terminalId || pane.toFocus === 'viewed')
  const xterm = screen?.xterm

  useEffect(() => {
    if (!element.current) return undefined
    const attached = attachScreen(element.current, { threadId, terminalId, interactive, onExit: setExitCode })
    attached.xterm.onSelectionChange(() => setSelected(attached.xterm.hasSelection()))
    setScreen(attached)
    return () => attached.dispose()
  }, [threadId, terminalId, interactive])

  useEffect(() => {
    if (!wantsFocus || !xterm) return
    xterm.focus()
    usePane.setState({ toFocus: null })
  }, [wantsFocus, xterm])

  const selection = () => xterm?.getSelection() ?? ''
  const copy = () => showFailure(navigator.clipboard.writeText(selection()))

  async function paste(): Promise<void> {
    xterm?.paste(await navigator.clipboard.readText())
  }

  function send(): void {
    addToDraft(threadId, selection().trimEnd())
    xterm?.clearSelection()
  }

  function find(): void {
    flushSync(() => setFinding(true))
    findField.current?.focus()
    findField.current?.select()
  }

  function stopFinding(): void {
    setFinding(false)
    xterm?.focus()
  }

  useCommand('terminal/find', find)
  useCommand('terminal/copy', selected ? copy : null)
  useCommand('terminal/send', selected ? send : null)

  const entries: MenuEntry[] = [
    { label: 'Copy', icon: Copy, command: 'terminal/copy', disabled: !selected, onSelect: copy },
    { label: 'Paste', icon: ClipboardPaste, disabled: ended || !interactive, onSelect: () => showFailure(paste()) },
    { label: 'Select all', icon: TextSelect, onSelect: () => xterm?.selectAll() },
    'separator',
    { label: 'Add to message', icon: MessageSquarePlus, command: 'terminal/send', disabled: !selected, onSelect: send },
    { label: 'Find', icon: Search, command: 'terminal/find', onSelect: find },
  ]
  const status = statusOf(terminal, ended, exitCode)

  return (
    <>
      <ContextMenu entries={entries}>
        <div ref={element} className="terminal-screen" />
      </ContextMenu>
      {/* The search takes the status line's place, so that the program's screen keeps its size. */}
      {finding && screen ? (
        <TerminalFind ref={findField} screen={screen} onClose={stopFinding} />
      ) : (
        <div className="terminal-status line-above row fixed">
          <small className="fill clip soft" title={status}>
            {status}
          </small>
          {selected && (
            <Button look="quiet" title={withKeys('Add the selection to the message', 'terminal/send')} onClick={send}>
              <MessageSquarePlus />
              Add to message
            </Button>
          )}
        </div>
      )}
    </>
  )
}
