import { Group, Panel, Separator } from 'react-resizable-panels'
import type { Thread } from '../../shared/threads.ts'
import { Inspector } from '../inspector/Inspector.tsx'
import { useInspector } from '../inspector/tabs.ts'
import { usePane } from '../terminal/pane.ts'
import { TerminalPane } from '../terminal/TerminalPane.tsx'

/** The tabs above, the terminal below. Opening or closing one leaves the other as it is. */
export function SidePane({ thread }: { thread: Thread }) {
  const tabs = useInspector((pane) => pane.open)
  const terminal = usePane((pane) => pane.open)
  if (!tabs && !terminal) return null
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
          {tabs && (
            <Panel id="tabs" minSize={140}>
              <Inspector thread={thread} />
            </Panel>
          )}
          {tabs && terminal && <Separator className="thread-separator" aria-label="Resize the terminal" />}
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
