import { ChevronDown, ChevronUp, X } from 'lucide-react'
import type { ComponentProps, KeyboardEvent, ReactNode } from 'react'
import { IconButton } from './Button.tsx'
import { Input } from './Form.tsx'
import { isComposing } from './keyboard.tsx'

interface Props extends Pick<ComponentProps<typeof Input>, 'ref' | 'maxLength' | 'value' | 'onChange'> {
  label: string
  /** Which match this is, of how many. */
  tally: ReactNode
  found: boolean
  onStep: (direction: 'earlier' | 'later') => void
  onClose: () => void
}

/** Enter goes upwards, since what is wanted is usually in the latest output. */
export function FindField({ label, tally, found, onStep, onClose, ...input }: Props) {
  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || (event.key !== 'Enter' && event.key !== 'Escape')) return
    event.preventDefault()
    event.stopPropagation()
    if (event.key === 'Escape') onClose()
    else onStep(event.shiftKey ? 'later' : 'earlier')
  }

  return (
    <div className="find-field row fill gap-0">
      <Input {...input} className="fill bare" aria-label={label} placeholder={label} onKeyDown={onKeyDown} />
      <output className="row fixed tabular soft">{tally}</output>
      <IconButton icon={ChevronUp} label="Earlier match" disabled={!found} onClick={() => onStep('earlier')} />
      <IconButton icon={ChevronDown} label="Later match" disabled={!found} onClick={() => onStep('later')} />
      <IconButton icon={X} label="Close find" onClick={onClose} />
    </div>
  )
}
