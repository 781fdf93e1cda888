import { PanelRight } from 'lucide-react'
import { Button } from '../ui/Button.tsx'
import { useInspector } from './tabs.ts'

export function InspectorToggle() {
  const open = useInspector((inspector) => inspector.open)
  return (
    <Button
      look="quiet"
      aria-label="Inspect"
      title="Changes, evidence and context"
      aria-pressed={open}
      onClick={() => useInspector.setState({ open: !open })}
    >
      <PanelRight />
      <span className="thread-toggle-name">Inspect</span>
    </Button>
  )
}
