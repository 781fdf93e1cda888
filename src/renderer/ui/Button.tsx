import { Check, ChevronDown, ChevronLeft, ChevronRight, Copy, type LucideIcon } from 'lucide-react'
import { type ComponentProps, type ReactNode, useState } from 'react'
import type { CommandId } from '../../shared/commands.ts'
import { showFailure } from '../connection/calls.ts'
import { useDelay } from './clock.ts'
import { withKeys } from './keyboard.tsx'

type Props = Omit<ComponentProps<'button'>, 'className'>
type Look = 'plain' | 'primary' | 'danger' | 'quiet'

export function Button({ look = 'plain', ...props }: Props & { look?: Look }) {
  return <button type="button" className={`button button-${look}`} {...props} />
}

interface IconProps extends Props {
  icon: LucideIcon
  label: string
  /** The tooltip teaches its keys. */
  shortcut?: CommandId
}

export function IconButton({ icon: Icon, label, shortcut, ...props }: IconProps) {
  const title = shortcut ? withKeys(label, shortcut) : label
  return (
    <button type="button" className="button button-icon" aria-label={label} title={title} {...props}>
      <Icon />
    </button>
  )
}

export function Chip({ className = '', ...props }: ComponentProps<'button'>) {
  return <button type="button" className={`chip ${className}`} {...props} />
}

/** Names what is chosen, and opens the menu or popup that changes it. */
export function PickerChip({ icon, text, ...props }: ComponentProps<'button'> & { icon?: ReactNode; text: string }) {
  return (
    <Chip {...props}>
      {icon}
      <span className="clip">{text}</span>
      <ChevronDown />
    </Chip>
  )
}

const COPIED_MS = 1500

/** `text` may be a function, for text that is costly to gather. */
export function CopyButton({ text, label }: { text: string | (() => string); label: string }) {
  const [copied, setCopied] = useState(false)
  useDelay(COPIED_MS, copied || null, () => setCopied(false))

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(typeof text === 'string' ? text : text())
    setCopied(true)
  }

  return (
    <IconButton icon={copied ? Check : Copy} label={copied ? 'Copied' : label} onClick={() => showFailure(copy())} />
  )
}

interface PagerProps {
  noun: string
  /** False at that end. */
  onPrevious: (() => void) | false
  onNext: (() => void) | false
  children?: ReactNode
}

export function Pager({ noun, onPrevious, onNext, children }: PagerProps) {
  const button = (icon: LucideIcon, label: string, turn: PagerProps['onNext']) => (
    <IconButton icon={icon} label={label} disabled={!turn} onClick={turn || undefined} />
  )
  return (
    <>
      {button(ChevronLeft, `Previous ${noun}`, onPrevious)}
      {children}
      {button(ChevronRight, `Next ${noun}`, onNext)}
    </>
  )
}
