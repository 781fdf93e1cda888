import { PanelRight } from 'lucide-react'
import { PaneToggle } from './PaneToggle.tsx'
import { useInspector } from './tabs.ts'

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
