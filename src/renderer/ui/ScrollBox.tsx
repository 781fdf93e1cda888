import type { ReactNode } from 'react'

interface Props {
  as?: 'div' | 'pre'
  className?: string
  children: ReactNode
}

/** A box that scrolls, and takes the focus so that the keyboard can scroll it too. */
export function ScrollBox({ as: Box = 'div', ...props }: Props) {
  return <Box tabIndex={0} {...props} />
}
