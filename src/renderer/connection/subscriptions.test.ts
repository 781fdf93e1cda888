import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { TerminalEvent } from '../../shared/events.ts'
import { Subscriptions } from './subscriptions.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

function following({ onEvent = () => {}, reply = { ok: true } } = {}) {
  const calls = []
  const seen = []
  const refusals = []
  let deliver
  const subscriptions = new Subscriptions({
    call: async (method, params) => (calls.push({ method, ...params }), reply),
    subscribe: (listener) => void (deliver = listener),
  })
  subscriptions.setOnline(true)
  const stop = subscriptions.follow({ kind: 'terminal', terminalId: 't' }, TerminalEvent, {
    onEvent: (event) => (seen.push(event.data), onEvent()),
    onRefusal: (message) => refusals.push(message),
  })
  const sent = (verb) => calls.filter(({ method }) => method === `subscription/${verb}`)
  const frame = (seq, type, data, subscription = sent('open').at(-1).subscription) =>
    deliver({ subscription, seq, event: { type: `terminal/${type}`, data } })
  return { subscriptions, stop, sent, frame, seen, refusals }
}

test('a gap in the sequence starts again from a snapshot, and late frames are dropped', () => {
  const { sent, frame, seen } = following()
  frame(0, 'snapshot', 'a')
  frame(2, 'data', 'after the gap')
  const [first, second] = sent('open').map(({ subscription }) => subscription)
  frame(3, 'data', 'late', first)
  frame(0, 'snapshot', 'abc')
  expect(second).not.toBe(first)
  expect(sent('close')).toMatchObject([{ subscription: first }])
  expect(seen).toEqual(['a', 'abc'])
})

test('a snapshot after skipped frames needs no new subscription', () => {
  const { sent, frame, seen } = following()
  frame(0, 'snapshot', 'a')
  frame(9, 'snapshot', 'b')
  frame(10, 'data', 'c')
  expect(sent('open')).toHaveLength(1)
  expect(seen).toEqual(['a', 'b', 'c'])
})

test('a burst of frames gets one acknowledgement, and only once it is handled', async () => {
  const handled = Promise.withResolvers()
  const { sent, frame } = following({ onEvent: () => handled.promise })
  frame(0, 'snapshot', 'a')
  frame(1, 'data', 'b')
  await vi.runAllTimersAsync()
  expect(sent('ack')).toEqual([])
  handled.resolve()
  await vi.runAllTimersAsync()
  expect(sent('ack')).toMatchObject([{ seq: 1 }])
})

test('a new connection reopens what is still followed, and nothing else', () => {
  const { subscriptions, stop, sent } = following()
  subscriptions.setOnline(false)
  subscriptions.setOnline(true)
  expect(sent('open')).toHaveLength(2)
  stop()
  subscriptions.setOnline(false)
  subscriptions.setOnline(true)
  expect(sent('open')).toHaveLength(2)
})

test('a refused subscription tells its follower why', async () => {
  const { refusals } = following({ reply: { ok: false, error: 'It has ended.' } })
  await vi.runAllTimersAsync()
  expect(refusals).toEqual(['It has ended.'])
})
