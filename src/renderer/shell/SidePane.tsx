import { Tabs } from '@base-ui/react/tabs'
import { PanelRight, X } from 'lucide-react'
import { type ComponentType, lazy, Suspense } from 'react'
import { Panel } from 'react-resizable-panels'
import type { Thread } from '../../shared/threads.ts'
import { ContextTab } from '../features/context/ContextTab.tsx'
import { NotesTab } from '../features/context/NotesTab.tsx'
import { ChangesTab } from '../features/review/ChangesTab.tsx'
import { EvidenceTab } from '../features/timeline/EvidenceTab.tsx'
import { usePane } from '../state/terminalPane.ts'
import { showTab, type Tab, useInspector } from '../state/view.ts'
import { IconButton } from '../ui/Button.tsx'
import { PaneEdge, Panes, PaneToggle } from '../ui/Panes.tsx'
import { Boundary } from '../ui/Status.tsx'
import './shell.css'

const tabs: { tab: Tab; title: string; Content: ComponentType<{ thread: Thread }> }[] = [
  { tab: 'changes', title: 'Changes', Content: ChangesTab },
  { tab: 'evidence', title: 'Evidence', Content: EvidenceTab },
  { tab: 'context', title: 'Context', Content: ContextTab },
  { tab: 'notes', title: 'Notes', Content: NotesTab },
]

function Inspector({ thread }: { thread: Thread }) {
  const shown = useInspector(({ tab }) => tab)
  return (
    <Tabs.Root
      render={<aside aria-label="Inspector" />}
      className="inspector pane"
      value={shown}
      onValueChange={showTab}
    >
      <header className="bar row">
        <Tabs.List className="inspector-tabs fill" aria-label="Inspect">
          {tabs.map(({ tab, title }) => (
            <Tabs.Tab key={tab} value={tab}>
              {title}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <IconButton icon={X} label="Close the pane" onClick={() => useInspector.setState({ open: false })} />
      </header>
      {tabs.map(({ tab, title, Content }) => (
        <Tabs.Panel key={tab} value={tab} className="inspector-panel">
          <Boundary name={`The ${title} tab`}>
            <Content thread={thread} />
          </Boundary>
        </Tabs.Panel>
      ))}
    </Tabs.Root>
  )
}

export function InspectorToggle() {
  const open = useInspector((inspector) => inspector.open)
  return (
    <PaneToggle
      command="inspector/toggle"
      pane=".inspector"
      label="Inspect"
      title="Changes, evidence, context and notes"
      open={open}
      onToggle={() => useInspector.setState({ open: !open })}
    >
      <PanelRight />
      <span className="thread-toggle-name">Inspect</span>
    </PaneToggle>
  )
}

/** xterm is large, and the first screen does not need it. */
const TerminalPane = lazy(async () => ({
  default: (await import('../features/terminal/TerminalPane.tsx')).TerminalPane,
}))

/** The tabs above, the terminal below. Opening or closing one leaves the other as it is. */
export function SidePane({ thread }: { thread: Thread }) {
  const { open: inspecting, tab } = useInspector()
  const terminal = usePane((pane) => pane.open)
  if (!inspecting && !terminal) return null
  return (
    <>
      <PaneEdge label="Resize the side pane" />
      <Panel id="side" minSize={295} defaultSize={480}>
        <Panes id="side" orientation="vertical">
          {inspecting && (
            <Panel id="tabs" minSize={140}>
              <Boundary name="This tab" resetKey={tab}>
                <Inspector thread={thread} />
              </Boundary>
            </Panel>
          )}
          {inspecting && terminal && <PaneEdge label="Resize the terminal" />}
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
