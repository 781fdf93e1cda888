import { expect, onTestFinished, test, vi } from 'vitest'
import { Calls } from './calls.ts'

const never = new AbortController().signal

function connection() {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const calls = new Calls()
  const sent = []
  function start(threadId, { readOnly = false, answer = Promise.resolve(threadId) } = {}) {
    const { promise, resolve, reject } = Promise.withResolvers()
    const caller = { threadId, signal: never, readOnly, ask: () => answer }
    const send = (signal) => (sent.push(threadId), signal.addEventListener('abort', reject), promise)
    const call = { finish: resolve, outcome: null }
    calls.run(caller, { seconds: 60, sharedStream: true }, send).then(
      () => (call.outcome = 'answered'),
      (error) => (call.outcome = error.message),
    )
    return call
  }
  return { start, sent, question: () => calls.withAsker(never, (ask) => ask({})), pass: vi.advanceTimersByTimeAsync }
}

test('the time that the user takes to answer does not count towards a call’s timeout', async () => {
  const { start, question, pass } = connection()
  const user = Promise.withResolvers()
  const call = start('a', { answer: user.promise })
  await pass(40_000)
  const asked = question()
  await pass(3_600_000)
  user.resolve('yes')
  expect(await asked).toBe('yes')
  await pass(19_000)
  expect(call.outcome).toBeNull()
  await pass(2000)
  expect(call.outcome).toBe('it did not answer within 60 s')
})

test('calls that start together are sent apart, so that each one’s question finds its thread', async () => {
  const { start, sent, question, pass } = connection()
  const waiting = new Promise(() => {})
  start('a', { answer: waiting })
  start('b')
  await pass(1)
  expect(sent).toEqual(['a'])
  void question()
  await pass(1)
  expect([sent, await question()]).toEqual([['a', 'b'], 'b'])
})

test('a question that could be either thread’s waits for the other call to end, or else is cancelled', async () => {
  const { start, question, pass } = connection()
  const [a] = [start('a', { readOnly: true }), start('b', { readOnly: true })]
  const first = question()
  expect(await question()).toBeNull()
  a.finish()
  expect(await first).toBe('b')

  await pass(30_000)
  start('c', { readOnly: true })
  const orphan = question()
  await pass(31_000)
  expect(await orphan).toBeNull()
})
