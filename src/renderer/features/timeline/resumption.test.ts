import { expect, test } from 'vitest'
import { resumptionsOf } from './resumption.ts'

const after = (...turns) => resumptionsOf(turns.map(([kind, status]) => ({ kind, status })))

test('unfinished work is continued', () => {
  expect(after(['compact', 'failed'], ['work', 'stopped'])).toEqual({ compact: false, work: true })
})

test('a failed compaction is tried again, and unfinished work before it can be continued instead', () => {
  expect(after(['work', 'completed'], ['compact', 'failed'])).toEqual({ compact: true, work: false })
  expect(after(['work', 'failed'], ['compact', 'failed'])).toEqual({ compact: true, work: true })
})

test('checks that were stopped leave the model nothing to continue', () => {
  expect(after(['work', 'completed'], ['checks', 'stopped'])).toEqual({ compact: false, work: false })
})
