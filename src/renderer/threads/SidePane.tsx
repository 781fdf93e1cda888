import { Group, Panel, Separator } from 'react-resizable-panels'
import type { Thread } from '../../shared/threads.ts'
import { ContextPane } from '../context/ContextPane.tsx'
import { useContextOpen } from '../context/ContextToggle.tsx'
import { usePane } from '../terminal/pane.ts'
import { TerminalPane } from '../terminal/TerminalPane.tsx'

/** The context above, the terminal below. Opening or closing one leaves the other as it is. */
export function SidePane({ thread }: { thread: Thread }) {
  const context = useContextOpen((pane) => pane.open)
  const terminal = usePane((pane) => pane.open)
  if (!context && !terminal) return null
  return (
    <>
      <Separator className="thread-separator" aria-label="Resize the side pane" />
      <Panel
        id="side"
        minSize={280}
        defaultSize={usePane.getState().width}
        onResize={({ inPixels }) => usePane.setState({ width: inPixels })}
      >
        <Group orientation="vertical" className="thread-side">
          {context && (
            <Panel id="context" minSize={140}>
              <ContextPane thread={thread} />
            </Panel>
          )}
          {context && terminal && <Separator className="thread-separator" aria-label="Resize the terminal" />}
          {terminal && (
            <Panel id="terminal" minSize={140}>
              <TerminalPane threadId={thread.id} />
            </Panel>
          )}
        </Group>
      </Panel>
    </>
  )
}
