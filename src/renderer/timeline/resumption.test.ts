import { expect, test } from 'vitest'
import { resumptionOf } from './resumption.ts'

/** Each turn is its status, then its items' types. A `!` marks an item that failed. */
function after(...history) {
  const turns = history.map(([status], id) => ({ id, status }))
  const items = history.flatMap(([, ...types], turnId) =>
    types.map((type) => ({
      turnId,
      status: type.endsWith('!') ? 'failed' : 'completed',
      body: { type: type.replace('!', '') },
    })),
  )
  return resumptionOf(items, turns)
}

const DONE = ['completed', 'user_message', 'agent_message']
const UNFINISHED = ['failed', 'user_message']

test('a turn with a message is continued, even when it failed while compacting', () => {
  expect(after(DONE, ['failed', 'user_message', 'compaction!'])).toBe('continue')
})

test('a compaction that failed is tried again, however often and however early it failed', () => {
  expect(after(DONE, ['failed', 'compaction!'])).toBe('compact')
  expect(after(DONE, ['failed', 'compaction!'], ['failed', 'retry'])).toBe('compact')
})

test('a continuation that got nowhere, or past its compaction, is continued', () => {
  expect(after(DONE, UNFINISHED, ['failed', 'retry'])).toBe('continue')
  expect(after(UNFINISHED, ['failed', 'compaction'])).toBe('continue')
})

test('a failed compaction after unfinished work leaves the choice to the user', () => {
  expect(after(DONE, UNFINISHED, ['failed', 'compaction!'])).toBe('either')
})
