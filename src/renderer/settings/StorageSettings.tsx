import { useState } from 'react'
import { Refusal } from '../../shared/errors.ts'
import { formatSize } from '../../shared/limits.ts'
import type { Storage } from '../../shared/review.ts'
import { call } from '../connection/engine.ts'
import { useAnswer } from '../ui/answer.ts'
import { Button } from '../ui/Button.tsx'
import { Field, Form } from '../ui/Form.tsx'
import { Modal } from '../ui/Modal.tsx'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'

const stores = [
  {
    what: 'snapshots',
    title: 'Snapshots',
    holds: 'The files before and after each turn, for undo and review.',
    lost: 'No turn so far can be undone, redone or reviewed any more. Your files, threads and receipts stay as they are.',
  },
  {
    what: 'logs',
    title: 'Logs',
    holds: 'The full output of each command.',
    lost: 'Of each command so far, only the end of its output stays, with its exit code.',
  },
  {
    what: 'caches',
    title: 'Tool caches',
    holds: 'What package managers and compilers keep inside the sandbox.',
    lost: 'Commands will have to download and build again what these held. Your own caches are not touched.',
  },
] as const

interface Props {
  storage: Storage
  onChange: (storage: Storage) => void
}

function Store({ store: { what, title, holds, lost }, storage, onChange }: Props & { store: (typeof stores)[number] }) {
  const [asking, setAsking] = useState(false)
  const { busy, problem, run } = useAction()

  async function clear(): Promise<void> {
    onChange(await call('storage/clear', { what }))
    setAsking(false)
  }

  return (
    <section className="row" aria-label={title}>
      <div className="fill">
        <h3>{title}</h3>
        <small className="soft">{holds}</small>
      </div>
      <span className="soft">{storage[what] > 0 && storage[what] < 1024 ? '<1 KB' : formatSize(storage[what])}</span>
      <Button disabled={storage[what] === 0} onClick={() => setAsking(true)}>
        Clear…
      </Button>
      {asking && (
        <Modal title={`Clear the ${title.toLowerCase()}?`} onClose={() => setAsking(false)}>
          <div className="stack">
            <p>{lost}</p>
            <p className="soft">
              This covers every project, and cannot be taken back. What a running turn uses is kept.
            </p>
            <Problem message={problem} />
            <div className="row modal-actions">
              <Button onClick={() => setAsking(false)}>Cancel</Button>
              <Button look="primary" disabled={busy} onClick={() => run(clear)}>
                Clear
              </Button>
            </div>
          </div>
        </Modal>
      )}
    </section>
  )
}

function Cap({ storage, onChange }: Props) {
  const [typed, setTyped] = useState('')
  const { busy, problem, run } = useAction()

  async function save(): Promise<void> {
    if (!/^[1-9]\d*$/.test(typed.trim())) throw new Refusal('Type a whole number of megabytes, such as 2000.')
    onChange(await call('storage/setCap', { megabytes: Number(typed) }))
    setTyped('')
  }

  return (
    <Form onSubmit={() => run(save)}>
      <Field
        label="Cap in megabytes"
        inputMode="numeric"
        placeholder={formatSize(storage.cap)}
        hint={`Snapshots and logs take ${formatSize(storage.snapshots + storage.logs)} of ${formatSize(storage.cap)}. Past the cap the oldest are cleared, and their turns cannot be undone.`}
        value={typed}
        onChange={setTyped}
        action={
          <Button type="submit" disabled={busy || typed.trim() === ''}>
            Set
          </Button>
        }
      />
      <Problem message={problem} />
    </Form>
  )
}

export function StorageSettings() {
  const read = useAnswer('storage', () => call('storage/read', {}))
  const [changed, setChanged] = useState<Storage>()
  const storage = changed ?? read.value
  return (
    <section aria-label="Storage">
      <h2>Storage</h2>
      <div className="card">
        {read.waiting && <p className="soft">Measuring</p>}
        <Problem message={read.problem} />
        {storage && (
          <>
            {stores.map((store) => (
              <Store key={store.what} store={store} storage={storage} onChange={setChanged} />
            ))}
            <Cap storage={storage} onChange={setChanged} />
          </>
        )}
      </div>
    </section>
  )
}
