import type { ReactNode } from 'react'
import type { CommandId } from '../../shared/commands.ts'
import { useCommand } from '../state/commands.ts'
import { focusComposer } from '../state/composerFocus.ts'
import { Button } from './Button.tsx'
import { withKeys } from './keyboard/keyboard.ts'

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
