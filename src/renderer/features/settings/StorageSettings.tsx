import { useState } from 'react'
import { Refusal } from '../../../shared/errors.ts'
import { formatSize } from '../../../shared/limits.ts'
import type { Result } from '../../../shared/methods.ts'
import type { Storage } from '../../../shared/review.ts'
import { showFailure, call, useAction } from '../../connection/calls.ts'
import { Button } from '../../ui/Button.tsx'
import { Field, Form } from '../../ui/Form.tsx'
import { counted, formatBytes } from '../../ui/format.ts'
import { ScrollBox } from '../../ui/Literal.tsx'
import { Confirm } from '../../ui/Modal.tsx'
import { Reading, Section } from './parts.tsx'

const lost = {
  snapshots:
    'A turn without its snapshots cannot be undone, redone, reviewed or compared with the old files, and a revert cannot be put back. Whatever it deleted or overwrote is then gone for good: ignored files, branches and stashes too. Your present files, threads and receipts stay.',
  logs: 'Of each command only the end of its output stays, with its exit code. Of each check only the verdict and the first tests on its receipt stay.',
  caches: 'Commands will have to download and build again what these held. Your own caches are not touched.',
}

const stores = {
  snapshots: { title: 'Snapshots', holds: 'The files before and after each turn, for undo and review.' },
  logs: { title: 'Logs', holds: 'The full output of each command, and the results of each test.' },
  caches: { title: 'Tool caches', holds: 'What package managers and compilers keep inside the sandbox.' },
}

interface Props {
  storage: Storage
  onChange: () => void
}

type Losses = Result<'storage/preview'>

function LossList({ losses }: { losses: Losses }) {
  if (losses.length === 0) return null
  return (
    <>
      <p>These threads lose something:</p>
      <ScrollBox className="well" most="30vh">
        <ul className="grid gap-4" aria-label="What will be gone">
          {losses.map(({ project, title, turns, logs }, index) => (
            <li key={index} className="row">
              <span className="fill clip">
                <span className="soft">{project} ·</span> {title}
              </span>
              <small className="soft">
                {[turns > 0 && `undo of ${counted(turns, 'turn')}`, logs > 0 && `${formatBytes(logs)} of logs`]
                  .filter(Boolean)
                  .join(', ')}
              </small>
            </li>
          ))}
        </ul>
      </ScrollBox>
    </>
  )
}

function Store({ what, storage, onChange }: Props & { what: keyof typeof stores }) {
  const { title, holds } = stores[what]
  const [losses, setLosses] = useState<Losses | null>(null)
  const ask = async () => setLosses(what === 'caches' ? [] : await call('storage/preview', { action: what }))
  return (
    <section className="row" aria-label={title}>
      <div className="fill">
        <h3>{title}</h3>
        <small className="soft">{holds}</small>
      </div>
      <span className="soft">{formatBytes(storage[what])}</span>
      <Button disabled={storage[what] === 0} onClick={() => showFailure(ask())}>
        Clear…
      </Button>
      {losses && (
        <Confirm
          title={`Clear the ${title.toLowerCase()}?`}
          verb="Clear"
          danger
          onConfirm={() => call('storage/clear', { what }).then(onChange)}
          onClose={() => setLosses(null)}
        >
          <LossList losses={losses} />
          <p>{lost[what]}</p>
          <p className="soft">This covers every project, and cannot be taken back. What a running turn uses is kept.</p>
        </Confirm>
      )}
    </section>
  )
}

function Cap({ storage, onChange }: Props) {
  const [typed, setTyped] = useState('')
  const { busy, problem, run } = useAction()

  const [losses, setLosses] = useState<Losses>([])

  async function ask(): Promise<void> {
    if (!/^[1-9]\d*$/.test(typed.trim())) throw new Refusal('Type a whole number of megabytes, such as 2000.')
    const found = await call('storage/preview', { action: Number(typed) })
    if (found.length > 0) setLosses(found)
    else await save()
  }

  async function save(): Promise<void> {
    await call('storage/setCap', { megabytes: Number(typed) })
    onChange()
    setTyped('')
  }

  return (
    <>
      <Form onSubmit={() => run(ask)}>
        <Field
          problem={problem}
          label="Cap in megabytes"
          inputMode="numeric"
          placeholder={formatSize(storage.cap)}
          hint={`Snapshots and logs take ${formatSize(storage.snapshots + storage.logs)} of ${formatSize(storage.cap)}. Past the cap, what is over a week old is cleared, then what the largest projects hold. Each project’s five latest undos stay for a week. A folder’s ignored and large files may take a quarter of the cap, and those that do not fit are read-only to the agent.`}
          value={typed}
          onChange={setTyped}
          verb="Set"
          busy={busy}
        />
      </Form>
      {losses.length > 0 && (
        <Confirm
          title="Clear what is above this cap?"
          verb="Set and clear"
          danger
          onConfirm={save}
          onClose={() => setLosses([])}
        >
          <LossList losses={losses} />
          {losses.some(({ turns }) => turns > 0) && <p>{lost.snapshots}</p>}
          {losses.some(({ logs }) => logs > 0) && <p>{lost.logs}</p>}
        </Confirm>
      )}
    </>
  )
}

export function StorageSettings() {
  return (
    <Section title="Storage" hint="What Warrant keeps on disk besides your threads.">
      <Reading what="the sizes" ask={() => call('storage/read', {})}>
        {(storage, again) => (
          <div className="card">
            <Store what="snapshots" storage={storage} onChange={again} />
            <Store what="logs" storage={storage} onChange={again} />
            <Store what="caches" storage={storage} onChange={again} />
            <Cap storage={storage} onChange={again} />
          </div>
        )}
      </Reading>
    </Section>
  )
}
