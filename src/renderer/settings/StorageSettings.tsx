import { useState } from 'react'
import { Refusal } from '../../shared/errors.ts'
import { formatSize } from '../../shared/limits.ts'
import type { Storage } from '../../shared/review.ts'
import { call } from '../connection/engine.ts'
import { Button } from '../ui/Button.tsx'
import { Field } from '../ui/Field.tsx'
import { Form } from '../ui/Form.tsx'
import { formatBytes } from '../ui/numbers.ts'
import { useAction } from '../ui/problems.ts'
import { Confirm } from '../ui/Confirm.tsx'
import { Reading } from './Reading.tsx'
import { Section } from './Section.tsx'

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
  onChange: () => void
}

function Store({ store: { what, title, holds, lost }, storage, onChange }: Props & { store: (typeof stores)[number] }) {
  const [asking, setAsking] = useState(false)
  return (
    <section className="row" aria-label={title}>
      <div className="fill">
        <h3>{title}</h3>
        <small className="soft">{holds}</small>
      </div>
      <span className="soft">{formatBytes(storage[what])}</span>
      <Button disabled={storage[what] === 0} onClick={() => setAsking(true)}>
        Clear…
      </Button>
      {asking && (
        <Confirm
          title={`Clear the ${title.toLowerCase()}?`}
          verb="Clear"
          danger
          onConfirm={() => call('storage/clear', { what }).then(onChange)}
          onClose={() => setAsking(false)}
        >
          <p>{lost}</p>
          <p className="soft">This covers every project, and cannot be taken back. What a running turn uses is kept.</p>
        </Confirm>
      )}
    </section>
  )
}

function Cap({ storage, onChange }: Props) {
  const [typed, setTyped] = useState('')
  const { busy, problem, run } = useAction()

  async function save(): Promise<void> {
    if (!/^[1-9]\d*$/.test(typed.trim())) throw new Refusal('Type a whole number of megabytes, such as 2000.')
    await call('storage/setCap', { megabytes: Number(typed) })
    onChange()
    setTyped('')
  }

  return (
    <Form onSubmit={() => run(save)}>
      <Field
        problem={problem}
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
    </Form>
  )
}

export function StorageSettings() {
  return (
    <Section title="Storage" hint="What Warrant keeps on disk besides your threads.">
      <Reading what="the sizes" ask={() => call('storage/read', {})}>
        {(storage, again) => (
          <div className="card">
            {stores.map((store) => (
              <Store key={store.what} store={store} storage={storage} onChange={again} />
            ))}
            <Cap storage={storage} onChange={again} />
          </div>
        )}
      </Reading>
    </Section>
  )
}
