import { Dialog } from '@base-ui/react/dialog'
import type { ReactNode } from 'react'
import { useAction } from '../connection/calls.ts'
import { Button } from './Button.tsx'
import { Form } from './Form.tsx'
import { Problem, Spinner } from './Status.tsx'

interface Props {
  title: string
  wide?: boolean
  onClose: () => void
  children: ReactNode
}

export function Modal({ title, wide, onClose, children }: Props) {
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Backdrop className="modal-backdrop" />
        <Dialog.Popup className={wide ? 'modal modal-wide floating' : 'modal floating'}>
          <Dialog.Title>{title}</Dialog.Title>
          <div className="stack">{children}</div>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  )
}

/** The row of buttons that ends a dialog or a form, below the reason why the last of them failed. */
export function Actions({ problem = null, children }: { problem?: string | null; children: ReactNode }) {
  return (
    <>
      <Problem message={problem} />
      <div className="modal-actions row">{children}</div>
    </>
  )
}

interface ConfirmProps extends Props {
  verb: string
  ready?: boolean
  /** It cannot be undone. */
  danger?: boolean
  /** Only the button confirms, and Enter elsewhere does not. */
  deliberate?: boolean
  /** Stands beside the buttons. */
  aside?: ReactNode
  onConfirm: () => Promise<unknown>
}

/** A dialog with one action. It closes once that has succeeded, and otherwise says why it did not. */
export function Confirm({
  verb,
  ready = true,
  danger,
  deliberate,
  aside,
  onConfirm,
  children,
  ...modal
}: ConfirmProps) {
  const { busy, problem, run } = useAction()
  return (
    <Modal {...modal}>
      {deliberate && children}
      <Form className="contents" onSubmit={() => run(() => onConfirm().then(modal.onClose))}>
        {!deliberate && children}
        <Actions problem={problem}>
          {aside && <small className="fill soft">{aside}</small>}
          {busy && <Spinner />}
          <Button onClick={modal.onClose}>Cancel</Button>
          <Button look={danger ? 'danger' : 'primary'} type="submit" disabled={busy || !ready}>
            {verb}
          </Button>
        </Actions>
      </Form>
    </Modal>
  )
}
