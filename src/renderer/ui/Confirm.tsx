import type { ReactNode } from 'react'
import { useAction } from '../connection/problems.ts'
import { Button } from './Button.tsx'
import { Form } from './Form.tsx'
import { Modal } from './Modal.tsx'
import { Problem } from './Problem.tsx'
import { Spinner } from './Spinner.tsx'

interface Props {
  title: string
  verb: string
  ready?: boolean
  /** It cannot be undone. */
  danger?: boolean
  onConfirm: () => Promise<unknown>
  onClose: () => void
  children: ReactNode
}

/** A dialog with one action. It closes once that has succeeded, and otherwise says why it did not. */
export function Confirm({ title, verb, ready = true, danger = false, onConfirm, onClose, children }: Props) {
  const { busy, problem, run } = useAction()
  return (
    <Modal title={title} onClose={onClose}>
      <Form onSubmit={() => run(() => onConfirm().then(onClose))}>
        {children}
        <Problem message={problem} />
        <div className="modal-actions row">
          {busy && <Spinner />}
          <Button onClick={onClose}>Cancel</Button>
          <Button look={danger ? 'danger' : 'primary'} type="submit" disabled={busy || !ready}>
            {verb}
          </Button>
        </div>
      </Form>
    </Modal>
  )
}
