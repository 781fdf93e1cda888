import type { KeyboardEvent, ReactNode } from 'react'
import { useAction } from '../connection/calls.ts'
import { Button } from './Button.tsx'
import { focusAtEnd, TextBox } from './Form.tsx'
import { isComposing } from './keyboard.tsx'
import { Problem } from './Status.tsx'

interface Props {
  label: string
  value: string
  /** There is something to save. */
  ready: boolean
  /** Saving does more than the user set out to do. This says why, and Enter then does nothing. */
  instead?: { why: string; verb: string }
  onChange: (value: string) => void
  onSave: () => Promise<unknown>
  onClose: () => void
  children?: ReactNode
}

/** A row of a list while it is edited. It takes the focus when it appears, and Shift+Enter breaks a line. */
export function Editor({ label, ready, instead, onSave, onClose, children, ...box }: Props) {
  const { busy, problem, run } = useAction()
  const save = () => run(() => onSave().then(onClose))

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return
    event.preventDefault()
    if (ready && !busy && !instead) save()
  }

  return (
    <li className="editor grid">
      <TextBox ref={focusAtEnd} aria-label={label} readOnly={busy} {...box} onKeyDown={onKeyDown} />
      {children}
      <Problem message={problem} />
      <div className="row">
        <small className="fill warn">{instead?.why}</small>
        <Button onClick={onClose}>{instead ? 'Discard' : 'Cancel'}</Button>
        <Button key={instead?.verb} look="primary" disabled={busy || !ready} onClick={save}>
          {instead?.verb ?? 'Save'}
        </Button>
      </div>
    </li>
  )
}
