import { expect, test } from 'vitest'
import { connectModel, openProject, startApp } from './app.ts'
import { scratch } from './scratch.ts'

const failing = (status, error, headers?) => (reply) => reply.httpError(status, error, headers)
const overloaded = failing(503, { code: 'server_is_overloaded', message: 'Busy.' })
/** A step that starts no process. */
const read = (reply) => reply.call('read_file', { path: 'README.md' })
const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
)

test('a failed request is sent again unchanged, and the wait is shown with its cause', async () => {
  const { thread, turn } = await openProject()
  const { status, requests } = await turn([
    overloaded,
    (reply) => reply.fail({ code: 'rate_limit_exceeded', message: 'Slow.' }),
  ])
  expect([status, requests.length, requests[2].body]).toEqual(['completed', 3, requests[0].body])
  expect(thread.items('retry')).toMatchObject([
    { attempt: 1, cause: expect.stringContaining('Busy.'), status: 'completed' },
    { attempt: 2, cause: expect.stringContaining('Slow.'), status: 'completed' },
  ])
})

test('the wait is as long as Retry-After says, and Stop ends it', async () => {
  const { thread, turn, call, until } = await openProject()
  const before = Date.now()
  const running = turn([failing(429, { message: 'Slow.' }, { 'retry-after': '600' })])
  expect((await until(() => thread.items('retry')[0])).at).toBeGreaterThanOrEqual(before + 600_000)
  await call('turn/stop', { threadId: thread.id })
  expect([(await running).status, thread.items('retry')[0].status]).toEqual(['stopped', 'interrupted'])
  expect(await turn([failing(429, { message: 'Later.' }, { 'retry-after': '7200' })])).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('120 minutes'),
  })
})

test('a spent quota, a wrong key, a policy and an error in the body of a 200 are named, and not retried', async () => {
  const { turn } = await openProject()
  for (const [status, error] of [
    [429, { code: 'insufficient_quota', message: 'No money.' }],
    [401, { message: 'No entry.' }],
    [400, { code: 'cyber_policy', message: 'Not that.' }],
    [200, { code: 'insufficient_quota', message: 'No credit.' }],
  ])
    expect(await turn([failing(status, error)])).toMatchObject({
      status: 'failed',
      error: expect.stringContaining(error.message),
      requests: [{}],
    })
})

test('retries run out, the turn keeps what it did, and Retry goes on from there', async () => {
  const { files, model, thread, turn, call } = await openProject({ provider: 'stream_max_retries = 1' })
  expect(await turn(['echo once >> count', overloaded, overloaded])).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('Busy.'),
  })
  await call('turn/continue', { threadId: thread.id })
  expect([(await thread.ended()).status, files.read('count'), model.requests.at(-1).outputs.length]).toEqual([
    'completed',
    'once\n',
    1,
  ])
})

test('a stream that stalls is given up', async () => {
  const { thread, turn } = await openProject({ provider: 'stream_idle_timeout_ms = 1000' })
  const stall = (reply) => {
    reply.hold('Let me')
    return reply.closed
  }
  expect((await turn([stall])).status).toBe('completed')
  expect(thread.items('retry')[0].cause).toContain('nothing for 1 s')
})

test('after a break, what was complete stays and runs once, except reasoning that nothing followed', async () => {
  const { files, thread, turn } = await openProject()
  const { status, requests } = await turn([
    (reply) => {
      reply.think('Followed.')
      reply.exec('echo once >> count')
      reply.say('Whole.')
      reply.think('Dangling.')
      reply.hold('Half')
      reply.cut()
    },
    (reply) => reply.end(),
  ])
  expect([status, files.read('count'), requests.length]).toEqual(['completed', 'once\n', 3])
  expect(JSON.stringify(requests[2].body.input).match(/Followed|Whole|Dangling|Half|broke off/g)).toEqual([
    'Followed',
    'Whole',
    'broke off',
  ])
  expect(thread.items('agent_message').map(({ text, status: state }) => [text, state])).toEqual([
    ['Whole.', 'completed'],
    ['Half', 'interrupted'],
    ['Done.', 'completed'],
  ])
})

test('reasoning that the server will not take back is dropped, for good', async () => {
  const { files, model, thread, turn, close } = await openProject()
  const { status } = await turn([
    (reply) => {
      reply.think('Hm.', 'from-another-account')
      read(reply)
    },
  ])
  await close()
  const again = await (await startApp(files)).watchThread(thread.id)
  await again.send('Again.')
  await again.ended()
  expect([status, model.refusals.splice(0).length, model.requests.at(-1).outputs]).toEqual([
    'completed',
    1,
    [expect.stringContaining('A project.')],
  ])
  expect(again.items('notice')).toMatchObject([{ text: expect.stringContaining('no longer sent') }])
})

test('an image that the model cannot take does not kill the thread', async () => {
  const { files, turn } = await openProject()
  files.write('a.png', PNG)
  const blind = (reply, { body }) =>
    JSON.stringify(body).includes('input_image') ? reply.httpError(400, { message: 'Text only.' }) : reply.say('Fine.')
  const { status, outputs } = await turn([(reply) => reply.call('view_image', { path: 'a.png' }), blind, blind, blind])
  expect([status, outputs]).toEqual(['completed', [expect.stringContaining('cannot see it')]])
})

test('a repair that does not help is not kept', async () => {
  const { turn } = await openProject()
  const invalid = failing(400, { message: 'Unknown parameter.' })
  const think = (reply) => {
    reply.think('Precious.')
    read(reply)
  }
  expect(await turn([think, invalid, invalid])).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('Unknown parameter.'),
  })
  expect(JSON.stringify((await turn([])).requests[0].body.input)).toContain('Precious.')
})

test('a server that is not there is named after two more tries', async () => {
  const files = scratch()
  ;(await connectModel(files)).close()
  const thread = await (await startApp(files)).openFolder()
  await thread.send()
  expect([(await thread.ended()).error, thread.items('retry').length]).toEqual([
    expect.stringContaining('nothing is listening'),
    2,
  ])
})

test('a response counts at its terminal event, even if the connection stays open', async () => {
  const { turn } = await openProject()
  const lingers = (reply) => {
    reply.say('Whole.')
    reply.http.end = () => reply.http
  }
  expect(await turn([lingers])).toMatchObject({
    status: 'completed',
    usage: { inputTokens: 100 },
    requests: { length: 1 },
  })
})

test('a call that the server will not take back is sent as text, and a complaint that nothing mends costs no history', async () => {
  const { turn } = await openProject()
  const complaint = failing(400, { param: 'input[3]', message: 'Bad item.' })
  expect((await turn([read, complaint, complaint, complaint])).status).toBe('failed')
  const picky = (reply, { outputs }) => (outputs.length > 0 ? complaint(reply) : reply.say('Fine.'))
  const { status, requests } = await turn([picky, picky, picky])
  expect([status, requests[0].outputs.length, requests[2].text]).toEqual([
    'completed',
    1,
    expect.stringContaining('A project.'),
  ])
})
