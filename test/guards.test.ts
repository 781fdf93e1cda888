import { expect, test } from 'vitest'
import { openProject } from './app.ts'

const FAILS = 'echo "took $RANDOM ms"; false'
/** A step that starts no process. */
const read = (reply) => reply.call('read_file', { path: 'README.md' })

test('the same failure earns a note the third time and a pause the fifth, whatever is read between', async () => {
  const { thread, turn, call, model } = await openProject()
  const { status, error, requests } = await turn([
    FAILS,
    FAILS,
    'cat README.md; ls > /dev/null 2>&1',
    FAILS,
    FAILS,
    FAILS,
    read,
  ])
  expect([status, error]).toEqual(['paused', expect.stringContaining('5 times')])
  expect(requests.map(({ text }) => text.includes('Step back'))).toEqual([false, false, false, false, true, true])
  await call('turn/continue', { threadId: thread.id })
  expect([(await thread.ended()).status, model.steps]).toEqual(['completed', []])
})

const refused = (reply) => reply.call('read_file', { path: 'absent' })

test('refused calls count as failures too, and a patch, an editing command or a script starts the count again', async () => {
  const { turn } = await openProject()
  const edits = [(reply) => reply.patch('*** Add File: new\n+x'), 'sed -i s/x/y/ new', 'echo z > new', 'node -e 0']
  const { status, requests } = await turn([
    ...edits.flatMap((edit) => [refused, refused, edit]),
    ...Array(5).fill(refused),
  ])
  expect([status, requests.length]).toEqual(['paused', 17])
  expect(requests.findIndex(({ text }) => text.includes('Step back'))).toBe(15)
})

const priced = '[model_prices."test-model"]\ninput = 10000\ncached_input = 1000\noutput = 0'

test('cost adds up by turn and thread, and the spending limit pauses until Continue allows as much again', async () => {
  const { thread, turn, call, model } = await openProject({ config: `spending_limit = 1.5\n${priced}` })
  const paused = await turn(Array(6).fill(read))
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

test('a limit that could not hold is refused, and one that meets an uncounted response pauses', async () => {
  const unknown = await openProject({ config: 'spending_limit = 1' })
  expect(await unknown.turn([read])).toMatchObject({ error: expect.stringContaining('model_prices'), requests: [] })
  const { turn } = await openProject({ config: `spending_limit = 1\n${priced}` })
  const uncounted = (reply) => {
    read(reply)
    reply.finish('completed', { usage: null })
  }
  expect(await turn([uncounted])).toMatchObject({ status: 'paused', usage: { unpriced: true }, requests: [{}] })
  const free = await openProject({ config: 'spending_limit = 1\nmodel_prices.test-model = { input = 0, output = 0 }' })
  expect(await free.turn([uncounted])).toMatchObject({ status: 'completed', usage: { unpriced: false } })
})

test('a response that is not the end gets another request, a few times at most, and a cut call never runs', async () => {
  const { turn, thread } = await openProject()
  const goesOn = (reply) => reply.finish('completed', { end_turn: false })
  const cut = (reply) => {
    reply.call('update_plan', '')
    reply.finish('incomplete', { incomplete_details: { reason: 'max_output_tokens' } })
  }
  const written = (reply) => reply.say('<function=exec_command>')
  const { error, requests, outputs } = await turn([goesOn, cut, ...Array(5).fill(written)])
  expect([error, requests.length, outputs, thread.items('notice').length]).toEqual([
    expect.stringContaining('as text'),
    6,
    [expect.stringContaining('cut short (max_output_tokens)')],
    3,
  ])
})

test('a failure counts also when it ends after its call', async () => {
  const { turn } = await openProject()
  const start = (reply) => reply.exec('read line; false', { tty: true, yield_time_ms: 0 })
  const finish = (reply, { outputs }) =>
    reply.call('write_stdin', {
      session_id: Number(/ID (\d+)/.exec(outputs.at(-1))[1]),
      chars: '\n',
      yield_time_ms: 60_000,
    })
  const { requests } = await turn(Array(3).fill([start, finish]).flat())
  expect(requests.at(-1).text).toContain('Step back')
})
