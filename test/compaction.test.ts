import { expect, test } from 'vitest'
import { openProject, startApp } from './app.ts'

const overflow = (reply) => reply.httpError(400, { code: 'context_length_exceeded', message: 'Too long.' })
const summary =
  (text) =>
  (reply, { body }) => {
    expect([body.tools ?? [], body.tool_choice]).toEqual([[], undefined])
    reply.say(text)
  }
/** A step that starts no process. */
const read = (reply) => reply.call('read_file', { path: 'README.md' })
const nearlyFull = (reply) => {
  reply.usage.inputTokens = 95_000
  read(reply)
}
const config = 'model_context_window = 100000'

test('on overflow the history becomes a summary, with the rules, the request and the plan word for word', async () => {
  const { files, thread, turn, close, model } = await openProject({
    prepare: ({ write }) => write('AGENTS.md', 'THE-RULE'),
  })
  await turn([], { text: 'An older request.' })
  files.write('filler', Array.from({ length: 400 }, (_, n) => `filler-${n + 1}\n`).join(''))
  const filler = (reply) => reply.call('read_file', { path: 'filler' })
  const plan = (reply) => reply.call('update_plan', { plan: [{ step: 'THE-STEP', status: 'in_progress' }] })
  const { status, requests } = await turn([plan, filler, overflow, summary('THE-SUMMARY'), read], {
    text: 'THE-REQUEST, exactly.',
  })
  expect(status).toBe('completed')
  expect(requests[3].text).toMatch(/An older request[^]*filler-1\n[^]*filler-400/)
  expect(requests[4].text).toMatch(
    /<permissions>[^]*THE-RULE[^]*<environment>[^]*\nTHE-REQUEST, exactly\.\n[^]*THE-SUMMARY[^]*\[in_progress\] THE-STEP/,
  )
  expect(requests[4].text).not.toMatch(/filler|An older/)
  expect([thread.items('compaction')[0].summary, thread.items('exploration').length]).toEqual(['THE-SUMMARY', 2])

  await close()
  const again = await (await startApp(files)).watchThread(thread.id)
  await again.send('Again.')
  await again.ended()
  expect(model.requests.at(-1).body.input.slice(0, requests[5].body.input.length)).toEqual(requests[5].body.input)
})

test('the history is compacted before the window is full, also when the count is from an earlier turn', async () => {
  const { thread, turn } = await openProject({ config })
  const fullAnswer = (reply) => {
    reply.usage.inputTokens = 95_000
    reply.say('Full.')
  }
  expect((await turn([nearlyFull, summary('FIRST'), fullAnswer])).requests[2].text).toContain('FIRST')
  expect(thread.summary().context).toEqual({ tokens: 95_010, window: 100_000 })
  const { requests } = await turn([summary('SECOND')], { text: 'Next.' })
  expect([requests[0].text, requests[1].text]).toEqual([
    expect.stringContaining('FIRST'),
    expect.stringMatching(/SECOND[^]*Next\.$/),
  ])
})

test('a summary request is bounded, and halved while it overflows', async () => {
  const { turn } = await openProject()
  const flood = (reply) => Array.from({ length: 100 }, (_, n) => reply.say(`${n} ${'é'.repeat(5000)}`))
  await turn([flood], { text: 'THE-FIRST-WORDS' })
  const { status, requests } = await turn([overflow, overflow, overflow, summary('Short.')])
  const [whole, ...sizes] = requests.slice(0, 4).map(({ text }) => Buffer.byteLength(text))
  expect([status, whole > 1_000_000, ...sizes.map((size, n) => size <= (257 * 1024) / 2 ** n)]).toEqual([
    'completed',
    true,
    true,
    true,
    true,
  ])
  expect(requests[3].text).toMatch(/left out[^]*THE-FIRST-WORDS[^]*\n99 é/)
})

test('an empty summary is refused, and the history stays', async () => {
  const { thread, turn } = await openProject()
  expect(await turn([read, overflow, summary(' \n')])).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('empty summary'),
  })
  expect([thread.items('compaction')[0].status, (await turn([])).requests[0].outputs]).toEqual([
    'failed',
    [expect.stringContaining('A project.')],
  ])
})

test('compaction cannot loop', async () => {
  const { model, turn } = await openProject({ config })
  const tooSmall = { status: 'failed', error: expect.stringContaining('100,000 tokens is too small') }
  expect(await turn([overflow])).toMatchObject({ ...tooSmall, requests: { length: 1 } })
  expect(await turn([overflow, summary('Short.'), overflow])).toMatchObject({ ...tooSmall, requests: { length: 3 } })

  const forever = (reply, request) => (request.body.tools?.length ? nearlyFull(reply) : reply.say('Short.'))
  expect(await turn(Array(40).fill(forever))).toMatchObject({ ...tooSmall, requests: { length: 9 } })
  model.steps.length = 0
})

test('/compact summarises on request, and is refused while there is nothing to summarise', async () => {
  const { model, thread, turn, call } = await openProject()
  const compact = () => call('thread/compact', { threadId: thread.id })
  await expect(compact()).rejects.toThrow('nothing to compact')
  await turn([read])
  model.steps.push((reply) => reply.end(), summary('THE-SUMMARY'))
  await compact()
  expect(await thread.ended()).toMatchObject({ status: 'completed', usage: { inputTokens: 100 } })
  await expect(compact()).rejects.toThrow('nothing to compact')
  expect((await turn([], { text: 'Next.' })).requests).toMatchObject([
    { outputs: [], text: expect.stringMatching(/THE-SUMMARY[^]*Next\.$/) },
  ])
})

test('in a small window a result takes only its share, and says where the rest is', async () => {
  const { turn } = await openProject({ config: 'model_context_window = 8000' })
  const { outputs } = await turn([
    'seq 3000',
    (reply, request) => reply.exec(`wc -l < ${/Full output: (.+)/.exec(request.outputs[0])?.[1]}`),
  ])
  expect([outputs[0].length < 6000, outputs[1]]).toEqual([true, expect.stringContaining('3000')])
})

test('a summary that was cut short is refused, and a message that can never fit costs no summary', async () => {
  const { turn } = await openProject({ config })
  const cutShort = (reply) => {
    reply.say('The user')
    reply.finish('incomplete', { incomplete_details: { reason: 'content_filter' } })
  }
  expect((await turn([read, overflow, cutShort])).error).toContain('cut short')
  expect(await turn([], { text: 'x'.repeat(900_000) })).toMatchObject({
    error: expect.stringContaining('too small'),
    requests: [],
  })
})

test('/compact leaves a paused turn to be continued, and its task survives steering and compaction', async () => {
  const { model, thread, turn, call } = await openProject({ maxSteps: 2 })
  await turn([read, read], { text: 'THE-TASK' })
  model.steps.push(summary('First.'))
  await call('thread/compact', { threadId: thread.id })
  await thread.ended()
  expect(thread.summary().state).toBe('paused')

  const steered = async (reply) => {
    await call('queue/add', { threadId: thread.id, when: 'steer', text: 'THE-STEER' })
    read(reply)
  }
  model.steps.push(steered, overflow, summary('Second.'))
  await call('turn/continue', { threadId: thread.id })
  await thread.ended()
  expect(model.requests.at(-1).text).toMatch(/THE-TASK[^]*Second\.[^]*THE-STEER/)
})
