import { rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { APIS, call, converse, developer, foreign, result, user } from './conversation.ts'

/** A longer run: `WARRANT_SEEDS=1000 npx vitest run test/models.test`. */
const SEEDS = Number(process.env.WARRANT_SEEDS ?? 25)
const IDLE_MS = 234_567
const withoutMarks = (value) =>
  JSON.parse(JSON.stringify(value, (key, each) => (key === 'cache_control' ? undefined : each)))
const historyIn = (body) => withoutMarks(body.input ?? body.messages)

function work(reply) {
  reply.think('Look first.')
  reply.say('Reading both.')
  reply.exec('cat a')
  reply.exec('cat b')
}

describe.for(APIS)('over %s', (api) => {
  test('a response arrives as deltas, then whole outputs in order, then its usage', async () => {
    const talk = await converse(api, [
      (reply) => {
        reply.usage = { inputTokens: 900, cachedInputTokens: 800, outputTokens: 30 }
        work(reply)
      },
    ])
    const { events, parts, usage, cutShort } = await talk.step()
    const streamed = (kind) => events.flatMap(({ type, part, text }) => (type === 'delta' && part === kind ? text : []))
    expect([streamed('reasoning'), streamed('message')]).toEqual([
      ['Look ', 'first.'],
      ['Reading ', 'both.'],
    ])
    expect(parts).toMatchObject([
      { type: 'reasoning', text: 'Look first.' },
      { type: 'message', text: 'Reading both.' },
      { type: 'call', name: 'exec_command', input: '{"cmd":"cat a"}', freeform: false },
      { type: 'call', input: '{"cmd":"cat b"}' },
    ])
    expect(usage).toEqual({ inputTokens: 900, cachedInputTokens: 800, outputTokens: 30, dollars: 0, unpriced: true })
    expect(cutShort).toBeNull()
    expect(talk.server.requests[0]).toMatchObject({
      api,
      prompt: 'Do the task.',
      tools: ['exec_command', 'apply_patch'],
    })
  })

  test('a request states its length, and is sent again whole where the server redirects it', async () => {
    const redirect = ({ http }) => http.writeHead(307, { location: http.req.url }).end()
    const talk = await converse(api, [redirect, work])
    expect((await talk.step()).parts).toHaveLength(4)
    const [first, second] = talk.server.requests
    expect(second.body).toEqual(first.body)
    expect(first.headers['content-length']).toBe(second.headers['content-length'])
  })

  test('each request extends the last, with its reasoning, also after a restart', async () => {
    const talk = await converse(api, work, { name: 'claude-opus-5-6' })
    await talk.step()
    await talk.step()
    talk.history.push(developer('<permissions>None.</permissions>'), user('Also this.'))
    await talk.step()
    talk.history = JSON.parse(JSON.stringify(talk.history))
    talk.model = await talk.open()
    await talk.step()

    const sent = talk.server.requests.map(({ body }) => historyIn(body))
    const blocks = (messages) => (api === 'anthropic' ? messages.flatMap(({ content }) => content) : messages)
    for (const n of [1, 2, 3]) expect(blocks(sent[n]).slice(0, blocks(sent[n - 1]).length)).toEqual(blocks(sent[n - 1]))
    expect(JSON.stringify(sent[1])).toContain('Look first.')
    expect(talk.server.requests[1].outputs).toEqual(['ran {"cmd":"cat a"}', 'ran {"cmd":"cat b"}'])
    expect(talk.server.requests[2].prompt).toBe('Also this.')
  })

  test('a call is handed over while its response still streams', async () => {
    const talk = await converse(api, async (reply) => {
      reply.exec('first')
      reply.hold('And now')
      await reply.closed
    })
    let first
    for await (const event of talk.stream()) if ((first = event.output)) break
    expect(first.part.input).toBe('{"cmd":"first"}')
  })

  test('a keep-alive comment is a sign of life, and leaving the stream hangs up', async () => {
    const [replying, gone] = [Promise.withResolvers(), Promise.withResolvers()]
    const talk = await converse(
      api,
      async (reply) => {
        reply.hold('So far')
        replying.resolve(reply)
        gone.resolve(await reply.closed)
      },
      { table: { stream_idle_timeout_ms: IDLE_MS } },
    )
    const timers = vi.spyOn(globalThis, 'setTimeout')
    const events = talk.stream()[Symbol.asyncIterator]()
    expect((await events.next()).value.type).toBe('delta')
    const idleTimer = timers.mock.results[timers.mock.calls.findIndex(([, ms]) => ms === IDLE_MS)].value
    const next = events.next()
    const reply = await replying.promise
    await new Promise((resolve) => {
      idleTimer.refresh = resolve
      reply.ping()
    })
    reply.hold('More')
    await next
    await events.return()
    await gone.promise
  })

  test.for(['before', 'during'])("stopping %s the answer throws the signal's reason", async (when) => {
    const stop = new AbortController()
    const reason = new Error('stopped')
    const talk = await converse(api, async (reply) => {
      if (when === 'before') stop.abort(reason)
      else reply.hold('So far')
      await reply.closed
    })
    const read = async () => {
      for await (const { type } of talk.stream({}, stop.signal)) if (type === 'delta') stop.abort(reason)
    }
    await expect(read()).rejects.toBe(reason)
  })

  test.for(['end', 'cut'])('a stream that breaks (%s) is transient, and keeps what was complete', async (how) => {
    const talk = await converse(api, [
      (reply) => {
        reply.exec('once')
        reply.hold('And')
        reply[how]()
      },
    ])
    expect(await talk.step()).toMatchObject({ error: { kind: 'transient' }, parts: [{ input: '{"cmd":"once"}' }] })
    expect(talk.server.requests).toHaveLength(1)
    expect((await talk.step()).parts).toEqual([{ type: 'message', text: 'Done.' }])
  })

  test('a call cut off by the output limit is reported, and goes back as JSON', async () => {
    const talk = await converse(api, [
      (reply) => {
        reply.call('exec_command', '{"cmd":"ec')
        reply.finish('incomplete', { incomplete_details: { reason: 'max_output_tokens' } })
      },
    ])
    expect(await talk.step()).toMatchObject({
      cutShort: expect.stringMatching(/max_|length/),
      parts: [{ input: '{"cmd":"ec', cutShort: expect.stringMatching(/max_|length/) }],
    })
    expect((await talk.step()).error).toBeUndefined()
  })

  test('a response that counts no tokens has an unknown cost', async () => {
    const config = { model_prices: { 'test-model': { input: 1, output: 1 } } }
    const step = (reply) => {
      reply.http.writeHead(200, { 'content-type': 'text/event-stream' })
      reply.say('Hello.')
      reply.finish('completed', { usage: undefined })
    }
    expect((await (await converse(api, step, { config })).step()).usage).toMatchObject({
      inputTokens: 0,
      unpriced: true,
    })
  })

  test('a request without tools names no choice of tool, which some servers refuse', async () => {
    const talk = await converse(api, [work])
    await talk.step()
    expect((await talk.step({ tools: [] })).parts).toEqual([{ type: 'message', text: 'Done.' }])
    expect(talk.body().tool_choice).toBeUndefined()
  })

  test('a picture follows all the results of its response, and is read once', async () => {
    const image = (file) => ({ image: { file, mime: 'image/png' } })
    const history = [
      user('Look.'),
      call('a'),
      call('b'),
      result('a', 'seen', image('a')),
      result('b', 'lost', image('b')),
    ]
    const talk = await converse(api, [(reply) => reply.exec('more')], { history })
    writeFileSync(path.join(talk.images, 'a'), 'picture')
    await talk.step()
    rmSync(path.join(talk.images, 'a'))
    await talk.step()
    for (const n of [0, 1]) expect(JSON.stringify(talk.body(n))).toMatch(/seen.*lost.*cGljdHVyZQ==.*no longer stored/)
  })

  test('a history that was replaced is converted afresh', async () => {
    const talk = await converse(api, [work])
    await talk.step()
    await talk.step()
    await talk.step({ history: [talk.history[0], user('A summary.')] })
    expect(talk.server.requests[2]).toMatchObject({ outputs: [], prompt: 'A summary.' })
  })

  test("reasoning that nothing followed, and a history that ends in the model's words, are accepted", async () => {
    const talk = await converse(api, [(reply) => reply.think('Hm.'), (reply) => reply.say('Let me')])
    await talk.step()
    talk.history.push(user('Well?'))
    await talk.step()
    expect((await talk.step()).error).toBeUndefined()
    expect(JSON.stringify(talk.body())).not.toContain('Hm.')
  })

  test.for(APIS)('a thread from %s goes on here and back, with raw items only for their origin', async (other) => {
    const there = await converse(other, work)
    await there.step()
    const here = await converse(api, [(reply) => reply.patch('*** Delete File: a')], { history: there.history })
    await here.step()
    expect(here.server.requests[0].outputs).toHaveLength(2)
    expect(here.server.requests[0].text).toContain('Reading both.')
    expect(JSON.stringify(here.body())).not.toContain('Look first.')
    await there.step()
    expect(there.server.requests[1].outputs).toHaveLength(3)
    expect(JSON.stringify(there.body())).toContain('Look first.')
  })

  test('any history from elsewhere is accepted, with each result in its place', async () => {
    const text = fc.oneof(fc.constantFrom('', ' \n', '\ud83d', '{"cmd":', '[]', '{}'), fc.string())
    const id = fc.oneof(fc.constantFrom('', 'call_0', 'functions.exec:0', 'x'.repeat(200)), fc.string())
    const oneCall = fc.tuple(id, text, fc.record({ name: text, freeform: fc.boolean() }))
    const passage = fc.oneof(
      fc.tuple(fc.constantFrom(user, developer), text).map(([say, words]) => [say(words)]),
      fc.record({ type: fc.constantFrom('message', 'reasoning'), text }).map((part) => [foreign(part)]),
      fc
        .array(oneCall, { minLength: 1, maxLength: 4 })
        .map((calls) => [
          ...calls.map((each) => call(...each)),
          ...calls.map(([callId, input]) => result(callId, input)),
        ]),
    )
    const talk = await converse(api)
    const accepts = async (passages) => {
      const history = [user('Go.'), ...passages.flat()]
      expect((await talk.step({ history })).error).toBeUndefined()
      const results = history.filter(({ kind }) => kind === 'result').map((each) => each.text.toWellFormed())
      expect(talk.server.requests.at(-1).outputs).toEqual(results)
    }
    await fc.assert(fc.asyncProperty(fc.array(passage), accepts), { seed: 4, numRuns: SEEDS })
  })

  test('an error is read from an HTTP answer and from inside a stream', async () => {
    const errors = [
      ['overflow', 400, { type: 'exceed_context_size_error', message: 'No.', n_ctx: 4096 }, { windowTokens: 4096 }],
      ['quota', 429, { code: 'insufficient_quota', message: 'Spent.' }],
      ['rate', 429, { type: 'rate_limit_error', message: 'Please retry after 7 seconds.' }, { retryAfterMs: 7000 }],
      ['transient', 500, { message: 'The runner stopped.' }],
    ]
    const steps = errors.flatMap(([, status, error]) => [
      (reply) => reply.httpError(status, error),
      (reply) => reply.fail(error),
    ])
    const talk = await converse(api, steps)
    for (const [kind, , { message }, details] of errors) {
      const expected = { kind, message: expect.stringContaining(message), ...details }
      expect([(await talk.step()).error, (await talk.step()).error]).toMatchObject([expected, expected])
    }
    expect(talk.server.requests).toHaveLength(steps.length)
  })

  test('Retry-After is read in seconds, in milliseconds and as a date', async () => {
    const soon = new Date(Date.now() + 3_600_000).toUTCString()
    const headers = [{ 'retry-after': '90' }, { 'retry-after-ms': '1500', 'retry-after': '2' }, { 'retry-after': soon }]
    const talk = await converse(
      api,
      headers.map((each) => (reply) => reply.httpError(429, { message: 'Wait.' }, each)),
    )
    const delay = async () => (await talk.step()).error.retryAfterMs
    expect([await delay(), await delay(), Math.round((await delay()) / 600_000)]).toEqual([90_000, 1500, 6])
  })

  test.for([
    [400, 'application/json', '[{"error":{"code":400,"message":"Please pass a valid API key"}}]', 'authentication'],
    [400, 'application/json', '{"object":"error","message":"The maximum context length is 512"}', 'overflow'],
    [502, 'text/html', '<h1>Bad gateway</h1>', 'transient'],
    [200, 'text/html', '<h1>Sign in</h1>', 'refused'],
    [200, 'text/event-stream', 'event: message_start\ndata: {"broken\n\n', 'transient'],
  ])('a %i in %s of another shape is typed too: %s', async ([status, type, body, kind]) => {
    const talk = await converse(api, (reply) => reply.http.writeHead(status, { 'content-type': type }).end(body))
    expect((await talk.step()).error.kind).toBe(kind)
  })

  test('a server that is off is unreachable', async () => {
    const talk = await converse(api)
    talk.server.close()
    expect((await talk.step()).error).toMatchObject({
      kind: 'unreachable',
      message: expect.stringMatching(/listening/),
    })
  })

  test('the key is sent, and never quoted', async () => {
    const key = 'sk-test-0123456789'
    const error = { message: `${key} is no good` }
    const options = { key, table: { env_key: 'MY_KEY' }, environment: { MY_KEY: key } }
    const talk = await converse(api, [(reply) => reply.httpError(401, error), (reply) => reply.fail(error)], options)
    for (const _ of [1, 2]) expect((await talk.step()).error.message).toMatch(/It said: \[key\] is no good$/)
  })

  test("nothing from the SDKs' own variables reaches another server", async () => {
    onTestFinished(() => void vi.unstubAllEnvs())
    for (const name of ['API_KEY', 'ADMIN_KEY', 'AUTH_TOKEN', 'ORG_ID', 'PROJECT_ID', 'CUSTOM_HEADERS'])
      for (const maker of ['OPENAI', 'ANTHROPIC']) vi.stubEnv(`${maker}_${name}`, 'x-secret: ambient')
    const talk = await converse(api)
    await talk.step()
    expect(JSON.stringify(talk.server.requests[0].headers)).not.toMatch(/ambient|authorization/)
  })
})
