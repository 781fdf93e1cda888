import { Menu } from '@base-ui/react/menu'
import { Check } from 'lucide-react'
import type { ReactNode } from 'react'
import { MenuPanel } from './Menu.tsx'

interface Props extends Pick<Menu.Positioner.Props, 'side'> {
  value: string
  /** Stands under the choices. */
  aside?: ReactNode
  children: ReactNode
}

/** The panel of a `Menu.Root` in which one `MenuChoice` is ticked. */
export function ChoiceMenu({ value, side, aside, children }: Props) {
  return (
    <MenuPanel wide side={side} align="start" sideOffset={6}>
      <Menu.RadioGroup value={value}>{children}</Menu.RadioGroup>
      {aside && <small className="menu-aside soft">{aside}</small>}
    </MenuPanel>
  )
}

interface ChoiceProps {
  value: string
  label: string
  detail: string
  danger?: boolean
  onChoose: () => void
}

export function MenuChoice({ value, label, detail, danger, onChoose }: ChoiceProps) {
  return (
    <Menu.RadioItem value={value} className="menu-item menu-item-tall" closeOnClick onClick={onChoose}>
      <span className="row">
        <span className={danger ? 'menu-title clip bad' : 'menu-title clip'}>{label}</span>
        <Menu.RadioItemIndicator className="end row accent">
          <Check />
        </Menu.RadioItemIndicator>
      </span>
      <small className="soft">{detail}</small>
    </Menu.RadioItem>
  )
}
