import { Popover } from '@base-ui/react/popover'
import type { ReactNode } from 'react'

interface Props extends Pick<Popover.Positioner.Props, 'side' | 'align'> {
  label: string
  children: ReactNode
}

/** The panel of a `Popover.Root`. Its content exists only while it is open. */
export function Popup({ label, children, ...place }: Props) {
  return (
    <Popover.Portal>
      <Popover.Positioner sideOffset={6} {...place}>
        <Popover.Popup className="popup card" aria-label={label}>
          {children}
        </Popover.Popup>
      </Popover.Positioner>
    </Popover.Portal>
  )
}
