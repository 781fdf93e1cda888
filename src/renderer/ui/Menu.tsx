import { ContextMenu as BaseContextMenu } from '@base-ui/react/context-menu'
import { Menu } from '@base-ui/react/menu'
import { Ellipsis, type LucideIcon } from 'lucide-react'
import { type ReactElement, useRef } from 'react'
import type { CommandId } from '../../shared/commands.ts'
import { IconButton } from './Button.tsx'
import { Keys } from './keyboard/Keys.tsx'

interface MenuAction {
  label: string
  icon?: LucideIcon
  /** Its keys are shown beside the label. */
  command?: CommandId
  danger?: boolean
  disabled?: boolean
  onSelect: () => void
}

/** `false` and `null` are left out, so that an entry can stand behind `&&`. */
export type MenuEntry = MenuAction | 'separator' | false | null

function Entry({ label, icon: Icon, command, danger, disabled, onSelect }: MenuAction) {
  return (
    <Menu.Item className={danger ? 'menu-item bad' : 'menu-item'} disabled={disabled} onClick={onSelect}>
      {Icon && <Icon />}
      {label}
      {command && <Keys command={command} />}
    </Menu.Item>
  )
}

/** Runs the chosen action once the menu has handed the keyboard back, so that the action can move it on. */
function useChoice() {
  const chosen = useRef<() => void>(null)
  return {
    choose: (action: () => void) => void (chosen.current = action),
    runChosen: (open: boolean): void => {
      if (open || !chosen.current) return
      setTimeout(chosen.current)
      chosen.current = null
    },
  }
}

export function MenuPanel({ wide = false, children, ...place }: Menu.Positioner.Props & { wide?: boolean }) {
  return (
    // It is drawn outside the panes, so it is a landmark of its own.
    <Menu.Portal render={<section aria-label="Menu" />}>
      <Menu.Positioner {...place}>
        <Menu.Popup className={wide ? 'menu menu-wide' : 'menu'}>{children}</Menu.Popup>
      </Menu.Positioner>
    </Menu.Portal>
  )
}

interface EntriesProps extends Menu.Positioner.Props {
  entries: MenuEntry[]
  choose: (action: () => void) => void
}

function Entries({ entries, choose, ...place }: EntriesProps) {
  return (
    <MenuPanel {...place}>
      {entries.map((entry, index) =>
        entry === 'separator' ? (
          <Menu.Separator key={index} className="menu-separator" />
        ) : (
          entry && <Entry key={index} {...entry} onSelect={() => choose(entry.onSelect)} />
        ),
      )}
    </MenuPanel>
  )
}

interface ButtonProps {
  label: string
  entries: MenuEntry[]
  /** A button of the caller's own, instead of the three dots. */
  trigger?: ReactElement
}

export function MenuButton({ label, entries, trigger }: ButtonProps) {
  const { choose, runChosen } = useChoice()
  return (
    <Menu.Root onOpenChangeComplete={runChosen}>
      <Menu.Trigger aria-label={label} render={trigger ?? <IconButton icon={Ellipsis} label={label} />} />
      <Entries entries={entries} choose={choose} align="end" sideOffset={4} />
    </Menu.Root>
  )
}

interface ContextProps {
  entries: MenuEntry[]
  /** One element, which takes a ref and passes on its props. */
  children: ReactElement
}

/** Opens on a right click, the menu key or Shift+F10. */
export function ContextMenu({ entries, children }: ContextProps) {
  const { choose, runChosen } = useChoice()
  return (
    <BaseContextMenu.Root onOpenChangeComplete={runChosen}>
      <BaseContextMenu.Trigger render={children} />
      <Entries entries={entries} choose={choose} />
    </BaseContextMenu.Root>
  )
}
