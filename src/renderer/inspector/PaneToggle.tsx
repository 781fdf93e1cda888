import type { ReactNode } from 'react'
import type { CommandId } from '../../shared/commands.ts'
import { withKeys } from '../commands/keyboard.ts'
import { useCommand } from '../commands/registry.ts'
import { focusComposer } from '../composer/focus.ts'
import { Button } from '../ui/Button.tsx'

interface Props {
  command: CommandId
  /** The pane's selector. When it closes with the keyboard inside, the composer gets that. */
  pane: string
  label: string
  title: string
  open: boolean
  onToggle: () => void
  children: ReactNode
}

export function PaneToggle({ command, pane, label, title, open, onToggle, children }: Props) {
  function toggle(): void {
    if (document.activeElement?.closest(pane)) focusComposer()
    onToggle()
  }

  useCommand(command, toggle)
  return (
    <Button look="quiet" aria-label={label} title={withKeys(title, command)} aria-pressed={open} onClick={toggle}>
      {children}
    </Button>
  )
}
