import { describe, expect, test } from 'vitest'
import { call, converse, developer, result, serve, user } from './conversation.ts'

const effort = (model_reasoning_effort) => ({ model_reasoning_effort })

describe('Responses', () => {
  test('only OpenAI is offered a freeform patch, whose result goes back in kind', async () => {
    const patch = [(reply) => reply.patch('*** Delete File: a')]
    const openai = await converse('responses', patch, { name: 'gpt-5.5', table: { preset: 'openai' } })
    const other = await converse('responses', patch, { name: 'gpt-5.5' })
    expect([(await openai.step()).parts, (await other.step()).parts]).toMatchObject([
      [{ freeform: true }],
      [{ freeform: false }],
    ])
    await openai.step()
    expect(openai.body()).toMatchObject({ prompt_cache_key: 'key', include: ['reasoning.encrypted_content'] })
    expect(openai.body().input.at(-1).type).toBe('custom_tool_call_output')
  })

  test('reasoning without its content is left out, and so is the id of the call that it led to', async () => {
    const step = (reply) => {
      reply.think('Hm.', '')
      reply.exec('ls')
    }
    const talk = await converse('responses', [step])
    await talk.step()
    expect((await talk.step()).error).toBeUndefined()
    expect(talk.body().input.filter(({ id }) => id)).toEqual([])
  })

  test('a completed response with a null output was cut short', async () => {
    const talk = await converse('responses', (reply) => reply.finish('completed', { output: null }))
    expect(await talk.step()).toMatchObject({ parts: [], cutShort: 'no output' })
  })

  test('a local server gets one system message, and any other gets developer messages', async () => {
    const history = () => [developer('First.'), user('Go.'), developer('Later.')]
    const local = await converse('responses', [], { history: history(), local: { preset: 'llamacpp', context: 8192 } })
    const other = await converse('responses', [], { history: history() })
    await Promise.all([local.step(), other.step()])
    expect(local.body()).toMatchObject({
      instructions: 'Be brief.\n\nFirst.',
      input: [{ role: 'user' }, { role: 'user' }],
    })
    expect(other.body().input.map(({ role }) => role)).toEqual(['developer', 'user', 'developer'])
  })
})

describe('Chat Completions', () => {
  const piece = (fields, args, name?) => ({ ...fields, function: { name, arguments: args } })
  const [a, b] = ['{"cmd":"a"}', '{"cmd":"b"}']
  const run = 'exec_command'

  test.for([
    ['no index', [piece({ id: 'x' }, '{"cmd"', run), piece({}, ':"a"}'), piece({ id: 'y' }, b, run)]],
    ['one index for all', [piece({ index: 0, id: 'x' }, a, run), piece({ index: 0, id: 'y' }, b, run)]],
    ['one id for all', [piece({ index: 0, id: 'x' }, a, run), piece({ index: 1, id: 'x' }, b, run)]],
    ['neither index nor id', [piece({}, a, run), piece({}, b, run)]],
    [
      'interleaved pieces',
      [
        piece({ index: 0, id: 'x' }, '{"cmd"', run),
        piece({ index: 1, id: 'y' }, '{"cmd"', run),
        piece({ index: 0 }, ':"a"}'),
        piece({ index: 1, id: 'y' }, ':"b"}', run),
      ],
    ],
  ])('two calls with %s and finish_reason "stop" are two calls', async ([, pieces]) => {
    const step = (reply) => pieces.forEach((each) => reply.delta({ content: '\n', tool_calls: [each] }))
    const talk = await converse('chat', [step])
    expect((await talk.step()).parts).toMatchObject([a, b].map((input) => ({ name: run, input })))
    await talk.step()
    expect(talk.server.requests[1].outputs).toEqual([`ran ${a}`, `ran ${b}`])
  })

  test.for(['reasoning', 'reasoning_content'])('%s is shown, and goes back under its own name', async (field) => {
    const step = (reply) => {
      for (const word of ['Look ', 'first.']) reply.delta({ [field]: word })
      reply.exec('ls')
    }
    const talk = await converse('chat', [step])
    expect((await talk.step()).parts[0]).toEqual({ type: 'reasoning', text: 'Look first.' })
    await talk.step()
    expect(talk.body().messages[2][field]).toBe('Look first.')
  })

  test('reasoning details go back as whole blocks, even when a signature comes late', async () => {
    const sealed = { type: 'reasoning.encrypted', index: 0, data: 'sealed' }
    const step = (reply) => {
      const thought = reply.reasoning()
      thought.write('Look ')
      thought.write('first.')
      reply.say('Listing.')
      thought.close()
      reply.exec('ls')
      reply.delta({ reasoning_details: [sealed] })
    }
    const talk = await converse('chat', [step])
    await talk.step()
    await talk.step()
    expect(talk.body().messages[2].reasoning_details).toEqual([
      { type: 'reasoning.text', index: 0, text: 'Look first.', signature: expect.any(String) },
      sealed,
    ])
  })

  test("Gemini gets its thought signature back, and a stand-in for another model's call", async () => {
    const signed = (thought_signature) => ({ extra_content: { google: { thought_signature } } })
    const step = (reply) => reply.delta({ tool_calls: [piece({ id: 'x', ...signed('own') }, a, run)] })
    const talk = await converse('chat', [step], {
      name: 'gemini-3.8-flash',
      history: [user('Go.'), call('c'), result('c')],
    })
    await talk.step()
    await talk.step()
    expect(talk.body().messages.flatMap(({ tool_calls = [] }) => tool_calls)).toMatchObject([
      signed('skip_thought_signature_validator'),
      signed('own'),
    ])
  })

  test('once a server has sent reasoning_content, every later call has it', async () => {
    const thinking = (reply) => {
      reply.delta({ reasoning_content: 'Hm.' })
      reply.exec('a')
    }
    const talk = await converse('chat', [thinking, (reply) => reply.exec('b')])
    for (const _ of [1, 2, 3]) await talk.step()
    expect(talk.body().messages.flatMap((message) => message.reasoning_content ?? [])).toEqual(['Hm.', ''])
  })

  test.for([
    ['openai', 'responses'],
    ['azure', 'responses'],
    ['openrouter', 'chat'],
  ])('at %s, GPT-6 is asked over %s', async ([preset, api]) => {
    const talk = await converse('chat', [], { name: 'gpt-6.3-astra', table: { preset } })
    await talk.step()
    expect(talk.server.requests[0].api).toBe(api)
  })

  test('a stream that finishes with the reason "error" failed', async () => {
    expect((await (await converse('chat', (reply) => reply.delta({}, 'error'))).step()).error.kind).toBe('transient')
  })

  test('OpenRouter is asked to cache for Claude alone', async () => {
    const marks = ['anthropic/claude-opus-4.8', 'openai/gpt-5.5'].map(async (name) => {
      const talk = await converse('chat', [], { name, table: { preset: 'openrouter' } })
      await talk.step()
      return talk.body().cache_control
    })
    expect(await Promise.all(marks)).toEqual([{ type: 'ephemeral' }, undefined])
  })
})

describe('Anthropic Messages', () => {
  const think = (reply) => {
    reply.think('Look first.')
    reply.block({ type: 'redacted_thinking', data: 'sealed' }).close()
    reply.exec('ls')
  }

  test('the system prompt and the last two user messages end in a cache mark', async () => {
    const talk = await converse('anthropic', think)
    for (const _ of [1, 2, 3]) await talk.step()
    const { system, messages } = talk.body()
    const marked = [system, ...messages.map(({ content }) => content)].map((blocks) => !!blocks.at(-1).cache_control)
    expect(marked).toEqual([true, false, false, true, false, true])
  })

  test('thinking goes back unchanged, and survives a change of instructions', async () => {
    const talk = await converse('anthropic', [think], { name: 'claude-opus-5-6' })
    await talk.step()
    expect((await talk.step({ instructions: 'Be thorough.' })).error).toBeUndefined()
    expect(talk.body().messages[1].content.slice(0, 2)).toEqual(talk.history.slice(2, 4).map(({ raw }) => raw))
    expect(talk.body()).toMatchObject({ max_tokens: 128_000, thinking: { type: 'adaptive' } })
  })

  test('a refusal keeps its explanation', async () => {
    const delta = { stop_reason: 'refusal', stop_details: { explanation: 'Not that.' } }
    const talk = await converse('anthropic', (reply) => reply.finish('completed', { delta }))
    expect((await talk.step()).refusal).toBe('Not that.')
  })

  test('an unknown model is sent neither thinking nor a beta', async () => {
    const talk = await converse('anthropic')
    await talk.step()
    expect([talk.body().thinking, talk.server.requests[0].headers['anthropic-beta']]).toEqual([undefined, undefined])
  })

  test('input tokens include those read from and written to the cache, each at its price', async () => {
    const usage = { input_tokens: 1000, cache_read_input_tokens: 100_000, cache_creation_input_tokens: 10_000 }
    const step = (reply) => reply.finish('completed', { usage: { ...usage, output_tokens: 500 } })
    const talk = await converse('anthropic', step, { name: 'claude-sonnet-5-6', table: { preset: 'anthropic' } })
    expect((await talk.step()).usage).toMatchObject({
      inputTokens: 111_000,
      cachedInputTokens: 100_000,
      dollars: expect.closeTo(0.002 + 0.01 + 0.025 + 0.005, 8),
    })
  })
})

test.for([
  ['responses', 'gpt-6.2-sol', 'high', 'high'],
  ['responses', 'gpt-6.2-sol', 'none', 'low'],
  ['responses', 'gpt-5.5', 'max', 'xhigh'],
  ['responses', 'gpt-4o', 'high', undefined],
  ['responses', 'unknown', 'high', 'high'],
  ['chat', 'unknown', undefined, undefined],
  ['chat', 'gpt-6.2-sol', 'high', 'high'],
  ['chat', 'gpt-5.5', 'high', 'none'],
  ['anthropic', 'claude-opus-5-6', 'max', 'max'],
  ['anthropic', 'claude-haiku-4-5', 'high', undefined],
])('over %s, %s with effort %s is sent %s', async ([api, name, wanted, sent]) => {
  const talk = await converse(api, [], { name, config: effort(wanted) })
  await talk.step()
  const { reasoning, reasoning_effort, output_config } = talk.body()
  expect(reasoning?.effort ?? reasoning_effort ?? output_config?.effort).toBe(sent)
})

test.for([
  [
    'responses',
    'gpt-5.5',
    { param: 'reasoning.summary', message: 'Not verified.' },
    ({ reasoning }) => reasoning?.summary,
  ],
  ['chat', 'any', { message: 'Unknown field: stream_options' }, (body) => body.stream_options],
  ['chat', 'any', { message: 'reasoning_content is missing' }, ({ messages }) => !messages[2].reasoning_content],
  ['anthropic', 'claude-opus-9', { message: 'max_tokens: 128000 > 64000' }, (body) => body.max_tokens !== 64_000],
])('over %s, %s is asked again as its refusal teaches, and only once: %j', async ([api, name, error, refuses]) => {
  const step = (reply, { body }) => (refuses(body) ? reply.httpError(400, error) : reply.say('Fine.'))
  const talk = await converse(api, step, { name, history: [user('Go.'), call('c'), result('c')] })
  expect([(await talk.step()).error, (await talk.step()).error]).toEqual([undefined, undefined])
  expect(talk.server.requests).toHaveLength(3)
})

test.for([true, false])('Ollama is sent an effort only if the model thinks: %s', async (thinks) => {
  const talk = await converse('chat', [], {
    local: { preset: 'ollama', context: 8192, thinks },
    config: effort('high'),
  })
  await talk.step()
  expect(talk.body().reasoning_effort).toBe(thinks ? 'high' : undefined)
})

describe("the user's proxy", () => {
  test('carries requests to other machines', async () => {
    // The scripted server also answers a request with an absolute URL, as a proxy would.
    const proxy = await serve()
    const environment = { http_proxy: proxy.url.replace('//', '//me:p%40ss@') }
    const talk = await converse('chat', [], { table: { base_url: 'http://model.invalid/v1' }, environment })
    expect((await talk.step()).parts).toEqual([{ type: 'message', text: 'Done.' }])
    expect(proxy.requests[0].headers).toMatchObject({
      host: 'model.invalid',
      'proxy-authorization': `Basic ${btoa('me:p@ss')}`,
    })
  })

  test('is never used for loopback', async () => {
    const proxy = await serve()
    const table = { stream_idle_timeout_ms: 900_000 }
    const talk = await converse('chat', [], { table, environment: { HTTP_PROXY: proxy.url } })
    expect((await talk.step()).error).toBeUndefined()
    expect(proxy.visits).toEqual([])
  })
})
