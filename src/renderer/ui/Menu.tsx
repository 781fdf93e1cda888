import { ContextMenu as BaseContextMenu } from '@base-ui/react/context-menu'
import { Menu } from '@base-ui/react/menu'
import { Popover } from '@base-ui/react/popover'
import { Check, Ellipsis, type LucideIcon } from 'lucide-react'
import { type ReactElement, type ReactNode, useRef } from 'react'
import type { CommandId } from '../../shared/commands.ts'
import { IconButton } from './Button.tsx'
import { Keys } from './keyboard.tsx'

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

function MenuPanel({ wide, children, ...place }: Menu.Positioner.Props & { wide?: boolean }) {
  return (
    // It is drawn outside the panes, so it is a landmark of its own.
    <Menu.Portal render={<section aria-label="Menu" />}>
      <Menu.Positioner {...place}>
        <Menu.Popup className={wide ? 'menu menu-wide floating' : 'menu floating'}>{children}</Menu.Popup>
      </Menu.Positioner>
    </Menu.Portal>
  )
}

interface EntriesProps extends Menu.Positioner.Props {
  entries: MenuEntry[]
  choose: (action: () => void) => void
}

function Entries({ entries, choose, ...place }: EntriesProps) {
  function draw(entry: MenuEntry, index: number) {
    if (!entry) return null
    if (entry === 'separator') return <Menu.Separator key={index} className="menu-separator line-above" />
    const { label, icon: Icon, command, danger, disabled, onSelect } = entry
    const className = danger ? 'menu-item bad' : 'menu-item'
    return (
      <Menu.Item key={index} className={className} disabled={disabled} onClick={() => choose(onSelect)}>
        {Icon && <Icon />}
        {label}
        {command && <Keys command={command} />}
      </Menu.Item>
    )
  }
  return <MenuPanel {...place}>{entries.map(draw)}</MenuPanel>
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

/** Opens on a right click, the menu key or Shift+F10. Its child takes a ref, and passes on its props. */
export function ContextMenu({ entries, children }: { entries: MenuEntry[]; children: ReactElement }) {
  const { choose, runChosen } = useChoice()
  return (
    <BaseContextMenu.Root onOpenChangeComplete={runChosen}>
      <BaseContextMenu.Trigger render={children} />
      <Entries entries={entries} choose={choose} />
    </BaseContextMenu.Root>
  )
}

interface ChoiceMenuProps extends Pick<Menu.Positioner.Props, 'side'> {
  trigger: ReactElement
  value: string
  /** Stands under the choices. */
  hint?: ReactNode
  children: ReactNode
}

/** A menu in which one `MenuChoice` is ticked. */
export function ChoiceMenu({ trigger, value, side, hint, children }: ChoiceMenuProps) {
  return (
    <Menu.Root>
      <Menu.Trigger render={trigger} />
      <MenuPanel wide side={side} align="start" sideOffset={6}>
        <Menu.RadioGroup value={value}>{children}</Menu.RadioGroup>
        {hint && <small className="menu-hint line-above block soft">{hint}</small>}
      </MenuPanel>
    </Menu.Root>
  )
}

interface ChoiceProps {
  value: string
  label: string
  detail: string
  danger?: boolean
  disabled?: boolean
  onChoose: () => void
}

export function MenuChoice({ value, label, detail, danger, disabled, onChoose }: ChoiceProps) {
  return (
    <Menu.RadioItem
      value={value}
      disabled={disabled}
      className="menu-item menu-item-tall grid"
      closeOnClick
      onClick={onChoose}
    >
      <span className="row">
        <span className={danger ? 'medium clip bad' : 'medium clip'}>{label}</span>
        <Menu.RadioItemIndicator className="end row accent">
          <Check />
        </Menu.RadioItemIndicator>
      </span>
      <small className="soft">{detail}</small>
    </Menu.RadioItem>
  )
}

interface PopupProps extends Pick<Popover.Positioner.Props, 'side' | 'align'> {
  trigger: ReactElement
  label: string
  open?: boolean
  onOpenChange?: (open: boolean) => void
  children: ReactNode
}

/** Its content exists only while it is open. */
export function Popup({ trigger, label, open, onOpenChange, children, ...place }: PopupProps) {
  return (
    <Popover.Root open={open} onOpenChange={onOpenChange}>
      <Popover.Trigger render={trigger} />
      <Popover.Portal>
        <Popover.Positioner sideOffset={6} {...place}>
          <Popover.Popup className="popup card floating" aria-label={label}>
            {children}
          </Popover.Popup>
        </Popover.Positioner>
      </Popover.Portal>
    </Popover.Root>
  )
}

/** For an `Autocomplete.Root` in a dialog: its list is always open and already filtered, and Enter takes the best. */
export const inlineList = {
  inline: true,
  open: true,
  mode: 'none',
  autoHighlight: 'always',
  keepHighlight: true,
} as const
