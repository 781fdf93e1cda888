import { expect, test } from 'vitest'
import { isPast, standingOf } from './standing.ts'

const receipt = (proof) => ({ verdict: 'verified', reason: '4 tests pass.', proof })
const now = { turnId: 'second', verdict: 'stale', reason: 'The files changed.' }

test('only the receipt behind the thread’s verdict speaks of the present, and with that verdict', () => {
  const own = receipt({ subject: 'thread' })
  expect(standingOf(own, 'second', now, false)).toEqual({ verdict: 'stale', reason: now.reason, present: true })
  expect(standingOf(own, 'third', now, true)).toEqual({ verdict: 'verified', reason: own.reason, present: false })
})

test('a check of uncommitted changes speaks of the present until another turn follows', () => {
  const uncommitted = receipt({ subject: 'uncommitted' })
  expect([true, false].map((latest) => standingOf(uncommitted, 'third', now, latest).present)).toEqual([true, false])
})

test('the runs in a receipt of an earlier version are history, whatever the thread’s verdict', () => {
  expect([isPast(receipt(null), 'unverified'), isPast(receipt({}), 'unverified')]).toEqual([true, false])
})
