import { useState } from 'react'
import { Refusal } from '../../../shared/errors.ts'
import { formatDollars } from '../../../shared/models.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { Button } from '../../ui/Button.tsx'
import { Field } from '../../ui/Field.tsx'
import { Form } from '../../ui/Form.tsx'

function dollarsIn(text: string): number {
  const dollars = Number(/^\$?(\d*\.?\d+)$/.exec(text.trim())?.[1])
  if (dollars > 0) return dollars
  throw new Refusal('Type an amount of dollars above zero, such as 2.50.')
}

export function SpendingLimit({ thread: { id: threadId, spendingLimit: limit } }: { thread: Thread }) {
  const [typed, setTyped] = useState('')
  const { busy, problem, run } = useAction()
  const set = (dollars: number | null) =>
    call('thread/setSpendingLimit', { threadId, dollars }).then(() => setTyped(''))
  return (
    <Form onSubmit={() => run(async () => set(dollarsIn(typed)))}>
      <Field
        problem={problem}
        label="Spending limit"
        inputMode="decimal"
        placeholder={limit ? formatDollars(limit.dollars) : 'In dollars'}
        hint={
          limit
            ? `A turn pauses once the thread has cost ${formatDollars(limit.from + limit.dollars)}.`
            : 'None. With one, a turn pauses once the thread has cost that much.'
        }
        value={typed}
        onChange={setTyped}
        action={
          <>
            <Button type="submit" disabled={busy || typed.trim() === ''}>
              Set
            </Button>
            {limit && (
              <Button disabled={busy} onClick={() => run(() => set(null))}>
                Clear
              </Button>
            )}
          </>
        }
      />
    </Form>
  )
}
