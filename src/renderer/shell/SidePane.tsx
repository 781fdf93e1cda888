import { lazy, Suspense } from 'react'
import { Panel } from 'react-resizable-panels'
import type { Thread } from '../../shared/threads.ts'
import { useInspector } from '../state/inspector.ts'
import { usePane } from '../state/terminalPane.ts'
import { Boundary } from '../ui/Boundary.tsx'
import { PaneEdge, Panes } from '../ui/Panes.tsx'
import { Inspector } from './Inspector.tsx'

/** xterm is large, and the first screen does not need it. */
const TerminalPane = lazy(async () => ({
  default: (await import('../features/terminal/TerminalPane.tsx')).TerminalPane,
}))

/** The tabs above, the terminal below. Opening or closing one leaves the other as it is. */
export function SidePane({ thread }: { thread: Thread }) {
  const { open: tabs, tab } = useInspector()
  const terminal = usePane((pane) => pane.open)
  if (!tabs && !terminal) return null
  return (
    <>
      <PaneEdge label="Resize the side pane" />
      <Panel id="side" minSize={295} defaultSize={480}>
        <Panes id="side" orientation="vertical">
          {tabs && (
            <Panel id="tabs" minSize={140}>
              <Boundary name="This tab" resetKey={tab}>
                <Inspector thread={thread} />
              </Boundary>
            </Panel>
          )}
          {tabs && terminal && <PaneEdge label="Resize the terminal" />}
          {terminal && (
            <Panel id="terminal" minSize={140}>
              <Boundary name="The terminal">
                <Suspense>
                  <TerminalPane threadId={thread.id} />
                </Suspense>
              </Boundary>
            </Panel>
          )}
        </Panes>
      </Panel>
    </>
  )
}
