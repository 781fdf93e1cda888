import { PanelRight } from 'lucide-react'
import { useInspector } from '../state/inspector.ts'
import { PaneToggle } from '../ui/PaneToggle.tsx'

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
