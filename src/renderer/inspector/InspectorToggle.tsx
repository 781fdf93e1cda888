import { PanelRight } from 'lucide-react'
import { withKeys } from '../commands/keyboard.ts'
import { useCommand } from '../commands/registry.ts'
import { Button } from '../ui/Button.tsx'
import { useInspector } from './tabs.ts'

export function InspectorToggle() {
  const open = useInspector((inspector) => inspector.open)
  const toggle = () => useInspector.setState({ open: !open })
  useCommand('inspector/toggle', toggle)
  return (
    <Button
      look="quiet"
      aria-label="Inspect"
      title={withKeys('Changes, evidence, context and notes', 'inspector/toggle')}
      aria-pressed={open}
      onClick={toggle}
    >
      <PanelRight />
      <span className="thread-toggle-name">Inspect</span>
    </Button>
  )
}
