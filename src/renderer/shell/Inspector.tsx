import { Tabs } from '@base-ui/react/tabs'
import { X } from 'lucide-react'
import type { ComponentType } from 'react'
import type { Thread } from '../../shared/threads.ts'
import { ContextTab } from '../features/context/ContextTab.tsx'
import { NotesTab } from '../features/context/NotesTab.tsx'
import { ChangesTab } from '../features/review/ChangesTab.tsx'
import { EvidenceTab } from '../features/timeline/evidence/EvidenceTab.tsx'
import { showTab, type Tab, useInspector } from '../state/inspector.ts'
import { Boundary } from '../ui/Boundary.tsx'
import { IconButton } from '../ui/Button.tsx'
import './inspector.css'

const tabs: { tab: Tab; title: string; Content: ComponentType<{ thread: Thread }> }[] = [
  { tab: 'changes', title: 'Changes', Content: ChangesTab },
  { tab: 'evidence', title: 'Evidence', Content: EvidenceTab },
  { tab: 'context', title: 'Context', Content: ContextTab },
  { tab: 'notes', title: 'Notes', Content: NotesTab },
]

export function Inspector({ thread }: { thread: Thread }) {
  const shown = useInspector(({ tab }) => tab)
  return (
    <Tabs.Root render={<aside aria-label="Inspector" />} className="inspector" value={shown} onValueChange={showTab}>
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
