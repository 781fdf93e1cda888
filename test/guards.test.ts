import { expect, test } from 'vitest'
import { openProject } from './app.ts'

const FAILS = 'echo "took $RANDOM ms"; false'

test('the same failure earns a note the third time and a pause the fifth, whatever is read between', async () => {
  const { thread, turn, call, model } = await openProject()
  const { status, error, requests } = await turn([
    FAILS,
    FAILS,
    'cat README.md',
    FAILS,
    FAILS,
    'ls > /dev/null 2>&1',
    FAILS,
    FAILS,
  ])
  expect([status, error]).toEqual(['paused', expect.stringContaining('5 times')])
  expect(requests.map(({ text }) => text.includes('Step back'))).toEqual([false, false, false, false, true, true, true])
  await call('turn/continue', { threadId: thread.id })
  expect([(await thread.ended()).status, model.steps]).toEqual(['completed', []])
})

test('refused calls count as failures too', async () => {
  const { turn } = await openProject()
  const { status, requests } = await turn(
    Array(9).fill((reply) => reply.patch('*** Update File: README.md\n@@\n-absent\n+x')),
  )
  expect([status, requests.length]).toEqual(['paused', 5])
})

test('an edit, or a different result, starts the count again; the same edit over again does not', async () => {
  const { turn } = await openProject()
  const patch = (reply) => reply.patch('*** Add File: new\n+x')
  const differs = 'echo >> count; wc -l count; false'
  const working = await turn([
    FAILS,
    FAILS,
    patch,
    FAILS,
    FAILS,
    'sed -i s/x/y/ new',
    FAILS,
    FAILS,
    ...Array(5).fill(differs),
  ])
  expect([working.status, working.requests.at(-1).text.includes('Step back')]).toEqual(['completed', false])
  expect((await turn(Array(6).fill(['echo z > new', FAILS]).flat())).status).toBe('paused')
})

const priced = '[model_prices."test-model"]\ninput = 10000\ncached_input = 1000\noutput = 0'

test('cost adds up by turn and thread, and the spending limit pauses until Continue allows as much again', async () => {
  const { thread, turn, call, model } = await openProject({ config: `spending_limit = 1.5\n${priced}` })
  const paused = await turn(Array.from({ length: 6 }, (_, n) => `echo ${n}`))
  expect(paused).toMatchObject({
    status: 'paused',
    error: expect.stringContaining('$2.00'),
    usage: { dollars: 2, unpriced: false },
  })
  expect(await turn([], { text: 'A message is not consent.' })).toMatchObject({ status: 'paused', requests: [] })

  await call('turn/continue', { threadId: thread.id })
  expect([(await thread.ended()).status, thread.summary().usage.dollars]).toEqual(['paused', 4])
  await call('thread/setSpendingLimit', { threadId: thread.id, dollars: null })
  await call('turn/continue', { threadId: thread.id })
  expect([(await thread.ended()).status, model.requests.length, thread.summary().usage.inputTokens]).toEqual([
    'completed',
    7,
    700,
  ])
})

test('an unknown price is unknown, and a limit that cannot count it says so once', async () => {
  const { thread, turn } = await openProject({ config: 'spending_limit = 1' })
  expect((await turn(['true'])).usage).toMatchObject({ dollars: 0, unpriced: true })
  expect(thread.items('notice')).toMatchObject([{ text: expect.stringContaining('price is unknown') }])
})

test('a failure counts also when it ends after its call, and a script between failures counts as an edit', async () => {
  const { turn } = await openProject()
  const start = (reply) => reply.exec('sleep 0.2; false', { yield_time_ms: 0 })
  const poll = (reply, { outputs }) => {
    const session = /ID (\d+)/.exec(outputs.at(-1))?.[1]
    return session ? reply.call('write_stdin', { session_id: Number(session) }) : reply.exec('true')
  }
  expect((await turn(Array.from({ length: 6 }, (_, n) => [FAILS, `node -e "${n}"`]).flat())).status).toBe('completed')
  expect((await turn(Array(6).fill([start, poll]).flat())).status).toBe('paused')
})
