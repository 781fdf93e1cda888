import type { ReactNode } from 'react'
import { Group, type GroupProps, type Layout, Separator } from 'react-resizable-panels'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { CommandId } from '../../shared/commands.ts'
import { useCommand } from '../state/commands.ts'
import { focusComposer } from '../state/view.ts'
import { Button } from './Button.tsx'
import { withKeys } from './keyboard.tsx'

const useLayouts = create(persist((): Partial<Record<string, Layout>> => ({}), { name: 'panes' }))

/** Resizable panels, each with an id, that open at the sizes which the user last gave them. */
export function Panes({ id, ...group }: Omit<GroupProps, 'id'> & { id: string }) {
  const layout = useLayouts((layouts) => layouts[id])
  return (
    <Group
      {...group}
      defaultLayout={layout}
      onLayoutChanged={(sizes, { isUserInteraction }) => {
        if (isUserInteraction) useLayouts.setState({ [id]: sizes })
      }}
    />
  )
}

export function PaneEdge({ label }: { label: string }) {
  return <Separator className="pane-edge" title={label} />
}

interface ToggleProps {
  command: CommandId
  /** The pane's selector. When it closes with the keyboard inside, the composer gets that. */
  pane: string
  label: string
  title: string
  open: boolean
  onToggle: () => void
  children: ReactNode
}

export function PaneToggle({ command, pane, label, title, open, onToggle, children }: ToggleProps) {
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
