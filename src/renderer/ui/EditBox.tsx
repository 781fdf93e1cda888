import { type KeyboardEvent, useEffect, useRef } from 'react'
import { isComposing } from './keyboard/composing.ts'

interface Props {
  label: string
  value: string
  readOnly: boolean
  onChange: (value: string) => void
  onEnter: () => void
}

/** A few lines that are edited in place. It takes the focus when it appears, and Shift+Enter breaks a line. */
export function EditBox({ label, value, readOnly, onChange, onEnter }: Props) {
  const box = useRef<HTMLTextAreaElement>(null)

  useEffect(() => {
    box.current?.focus()
    box.current?.setSelectionRange(box.current.value.length, box.current.value.length)
  }, [])

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return
    event.preventDefault()
    onEnter()
  }

  return (
    <textarea
      ref={box}
      className="input"
      rows={3}
      aria-label={label}
      readOnly={readOnly}
      value={value}
      onChange={({ target }) => onChange(target.value)}
      onKeyDown={onKeyDown}
    />
  )
}
