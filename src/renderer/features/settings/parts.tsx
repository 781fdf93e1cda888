import { type ReactNode, useState } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Provider } from '../../../shared/models.ts'
import { showFailure, call, useAnswer } from '../../connection/calls.ts'
import { useConnection } from '../../connection/engine.ts'
import { useListedThread } from '../../state/appState.ts'
import { Button } from '../../ui/Button.tsx'
import { Confirm } from '../../ui/Modal.tsx'
import { Failure, Loading } from '../../ui/Status.tsx'
import { keyStates } from '../models/index.ts'

interface SectionProps {
  title: string
  /** Its accessible name, where the title does not say enough. */
  label?: string
  hint: ReactNode
  children: ReactNode
}

export function Section({ title, label = title, hint, children }: SectionProps) {
  return (
    <section className="settings-section stack" aria-label={label}>
      <header className="prose">
        <h2>{title}</h2>
        <p className="soft">{hint}</p>
      </header>
      {children}
    </section>
  )
}

interface PartProps {
  title: string
  hint: string
  action?: ReactNode
  /** The rows of a list, which stands first. */
  entries?: ReactNode
  children?: ReactNode
}

export function Part({ title, hint, action, entries, children }: PartProps) {
  return (
    <section className="stack gap-8" aria-label={title}>
      <div className="row">
        <div className="fill">
          <h3>{title}</h3>
          <small className="soft">{hint}</small>
        </div>
        {action}
      </div>
      {entries && <ul className="entries optional">{entries}</ul>}
      {children}
    </section>
  )
}

interface AllowedProps {
  threadId: ThreadId | null
  detail?: string
  onRevoke: () => Promise<void>
  children: ReactNode
}

/** Something that the user allowed, and can take back. */
export function Allowed({ threadId, detail, onRevoke, children }: AllowedProps) {
  const title = useListedThread(threadId)?.title
  return (
    <li className="row">
      <span className="fill">
        {children}
        {threadId && <small className="block soft clip">Only in {title ? `“${title}”` : 'an older thread'}</small>}
      </span>
      <small className="soft">{detail}</small>
      <Button look="quiet" onClick={() => showFailure(onRevoke())}>
        Revoke
      </Button>
    </li>
  )
}

/** A provider or a search service, and where its key comes from. */
export function ServiceName({ name, keyState, detail }: { name: string; keyState: Provider['key']; detail: string }) {
  return (
    <div className="settings-service fill prose">
      <b>{name}</b> <small className={keyState === 'missing' ? 'warn' : 'soft'}>{keyStates[keyState]}</small>
      <small className="block soft">{detail}</small>
    </div>
  )
}

interface RemoveProps {
  name: string
  onRemove: () => Promise<unknown>
  onClose: () => void
  children: ReactNode
}

export function RemoveDialog({ name, onRemove, onClose, children }: RemoveProps) {
  return (
    <Confirm title={`Remove ${name}?`} verb="Remove" danger onConfirm={onRemove} onClose={onClose}>
      <p className="soft">{children}</p>
    </Confirm>
  )
}

interface Props<Value> {
  /** Ends "Reading …". */
  what: string
  /** It is read again when this changes. */
  version?: string
  ask: () => Promise<Value>
  children: (value: Value, again: () => void) => ReactNode
}

/** Shows what the engine answers, and asks again when the connection is back. What was shown stays meanwhile. */
export function Reading<Value>({ what, version, ask, children }: Props<Value>) {
  const online = useConnection((status) => status === 'open')
  const { known: shown, problem, again } = useAnswer(JSON.stringify([version, online]), ask)
  return (
    <>
      {(online || shown === undefined) && <Failure message={problem} onRetry={again} />}
      {shown !== undefined && children(shown, again)}
      {shown === undefined && problem === null && <Loading>Reading {what}…</Loading>}
    </>
  )
}

export function CheckAgain() {
  const [busy, setBusy] = useState(false)
  function check(): void {
    setBusy(true)
    showFailure(call('setup/refresh', {}).finally(() => setBusy(false)))
  }
  return (
    <Button disabled={busy} onClick={check}>
      Check again
    </Button>
  )
}
