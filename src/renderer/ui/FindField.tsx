import { ChevronDown, ChevronUp, X } from 'lucide-react'
import type { ComponentProps, KeyboardEvent, ReactNode } from 'react'
import { IconButton } from './Button.tsx'
import { isComposing } from './keyboard/composing.ts'

interface Props extends Pick<ComponentProps<'input'>, 'ref' | 'maxLength'> {
  label: string
  query: string
  /** Which match this is, of how many. */
  tally: ReactNode
  found: boolean
  onChange: (query: string) => void
  onStep: (direction: 'earlier' | 'later') => void
  onClose: () => void
}

/** Enter goes upwards, since what is wanted is usually in the latest output. */
export function FindField({ label, query, tally, found, onChange, onStep, onClose, ...input }: Props) {
  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || (event.key !== 'Enter' && event.key !== 'Escape')) return
    event.preventDefault()
    event.stopPropagation()
    if (event.key === 'Escape') onClose()
    else onStep(event.shiftKey ? 'later' : 'earlier')
  }

  return (
    <div className="find-field row fill">
      <input
        {...input}
        className="fill"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={query}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={onKeyDown}
      />
      <output className="row soft">{tally}</output>
      <IconButton icon={ChevronUp} label="Earlier match" disabled={!found} onClick={() => onStep('earlier')} />
      <IconButton icon={ChevronDown} label="Later match" disabled={!found} onClick={() => onStep('later')} />
      <IconButton icon={X} label="Close find" onClick={onClose} />
    </div>
  )
}
