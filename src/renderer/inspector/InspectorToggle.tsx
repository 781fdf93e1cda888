import { PanelRight } from 'lucide-react'
import { withKeys } from '../commands/keyboard.ts'
import { useCommand } from '../commands/registry.ts'
import { focusComposer } from '../composer/focus.ts'
import { Button } from '../ui/Button.tsx'
import { useInspector } from './tabs.ts'

export function InspectorToggle() {
  const open = useInspector((inspector) => inspector.open)

  function toggle(): void {
    if (document.activeElement?.closest('.inspector')) focusComposer()
    useInspector.setState({ open: !open })
  }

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
