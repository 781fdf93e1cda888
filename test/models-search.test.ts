import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { repaired } from '../src/main/agent/repair.ts'
import { keysInMemory } from '../src/main/config/keys.ts'
import { endpointFor } from '../src/main/models/endpoint.ts'
import { searchesItself } from '../src/main/models/profile.ts'
import { APIS, converse, user } from './conversation.ts'

const DOCS = { url: 'https://docs.example/a', title: 'Docs' }
const SEARCHING = { webSearch: true }
const shapeOf = ({ messages }) => messages.map(({ content }) => content.map(({ type }) => type).join(' '))

test('only a provider that is known to search, or is said to, is offered its search', () => {
  const searches = (table, config = {}) => {
    const settings = { model: 'any', model_provider: 'p', model_providers: { p: table }, ...config }
    const environment = { OPENAI_API_KEY: 'key', ANTHROPIC_API_KEY: 'key' }
    return searchesItself(endpointFor(settings, { environment, keys: keysInMemory() }, null, {}))
  }
  const base_url = 'https://gateway.example/v1'
  const yes = [{ preset: 'openai' }, { preset: 'anthropic' }, { base_url, hosted_web_search: true }]
  const no = [
    { base_url },
    { base_url, preset: 'openai' },
    { preset: 'ollama', wire_api: 'responses' },
    { preset: 'openai', wire_api: 'chat' },
    { preset: 'openai', hosted_web_search: false },
  ]
  expect([yes.filter((table) => !searches(table)), no.filter((table) => searches(table))]).toEqual([[], []])
  expect(searches(yes[0], { model: 'gpt-4.1-nano' })).toBe(false)
  expect(searches(yes[0], { model: 'gpt-5', model_reasoning_effort: 'minimal' })).toBe(false)
})

test.for(['responses', 'anthropic'])(
  '%s: a search and its citations go back to the model that made them, and as text to any other',
  async (api) => {
    const searched = (reply) => {
      reply.think('Look it up.')
      reply.search('zod 4', [DOCS, { url: 'javascript:alert(1)', title: 'Trap' }])
      reply.cite('It has codecs.', [DOCS, DOCS])
    }
    const talk = await converse(api, [searched])
    expect((await talk.step(SEARCHING)).parts.slice(1)).toEqual([
      { type: 'search', text: 'zod 4', sources: [{ url: DOCS.url, title: expect.stringMatching(/docs/i) }] },
      { type: 'message', text: 'It has codecs.', sources: [DOCS] },
    ])
    expect(talk.server.requests[0].tools).toContain('web_search')
    const history = [...talk.history, user('More.')]
    const native = /web_search_call.*url_citation|server_tool_use.*encrypted_content.*encrypted_index/

    await talk.step({ history, ...SEARCHING })
    expect(JSON.stringify(talk.body())).toMatch(native)
    expect(talk.server.requests.at(-1).text.replace(/\n/g, '')).toContain('It has codecs.')

    const other = await converse('chat', [], { history })
    await other.step()
    await talk.step({ history })
    await talk.step({ history: repaired(history, 'raw'), ...SEARCHING })
    for (const { body, text } of [other.server.requests[0], ...talk.server.requests.slice(-2)]) {
      expect(JSON.stringify(body)).not.toMatch(/"web_search_call"|server_tool_use|citation/)
      expect(text).toContain(`It has codecs.\n\nSources: ${DOCS.url}`)
    }
  },
)

test('OpenAI opens live pages only where the user said so', async () => {
  for (const mode of [undefined, 'live']) {
    const talk = await converse('responses', [], { config: { web_search: mode } })
    await talk.step(SEARCHING)
    expect(talk.body().tools.at(-1)).toEqual({ type: 'web_search', external_web_access: mode === 'live' })
  }
})

test('a message that Anthropic pauses is sent back as it is, and counts as one response', async () => {
  let id
  const talk = await converse('anthropic', [
    (reply) => {
      reply.say('Looking.')
      id = reply.beginSearch('zod 4')
      reply.pause()
    },
    (reply) => {
      reply.endSearch(id, [DOCS])
      reply.say('Found.')
    },
  ])
  expect(await talk.step(SEARCHING)).toMatchObject({
    parts: [{ text: 'Looking.' }, { type: 'search', sources: [DOCS] }, { text: 'Found.' }],
    usage: { inputTokens: 200, outputTokens: 20 },
    cutShort: null,
  })
  expect(shapeOf(talk.body())).toEqual(['text', 'text server_tool_use'])

  const endless = await converse('anthropic', (reply) => {
    reply.search('again')
    reply.pause()
  })
  expect((await endless.step(SEARCHING)).cutShort).toBe('pause_turn')
})

test('a search that Anthropic leaves for after a call is run then, unless the user has spoken', async () => {
  let id
  const both = (reply) => {
    id = reply.beginSearch('zod 4')
    reply.exec('ls')
  }
  const late = (reply) => {
    reply.endSearch(id, [DOCS])
    reply.exec('pwd')
  }
  const talk = await converse('anthropic', [both, late, both])
  await talk.step(SEARCHING)
  expect((await talk.step(SEARCHING)).parts[0]).toEqual({ type: 'search', text: 'zod 4', sources: [DOCS] })
  await talk.step(SEARCHING)
  talk.history.push(user('Stop searching.'))
  await talk.step(SEARCHING)
  const asked = ['text', 'server_tool_use tool_use', 'tool_result']
  expect(shapeOf(talk.body(1))).toEqual(asked)
  expect(shapeOf(talk.body(3))).toEqual([
    ...asked,
    'web_search_tool_result tool_use',
    'tool_result',
    'tool_use',
    'tool_result text',
  ])
})

test.for(['responses', 'anthropic'])('%s: a search that was whole outlasts a broken stream', async (api) => {
  const broken = (reply) => {
    reply.search('first', [DOCS])
    reply.say('So far.')
    if (api === 'anthropic') reply.beginSearch('second')
    reply.cut()
  }
  const talk = await converse(api, [broken])
  expect(await talk.step(SEARCHING)).toMatchObject({
    error: { kind: 'transient' },
    parts: [{ text: 'first' }, { text: 'So far.' }],
  })
  expect((await talk.step(SEARCHING)).error).toBeUndefined()
  expect(JSON.stringify(talk.body()).match(/first|second/g)).toEqual(['first'])
})

test('a server that refuses the search is told apart from one that refuses the history', async () => {
  const refusal = (message) => (reply) => reply.httpError(400, { type: 'invalid_request_error', message })
  const talk = await converse('responses', [
    refusal("Hosted tool 'web_search' is not supported with this model."),
    refusal("Item 'ws_1' of type 'web_search_call' was provided without its required 'reasoning' item."),
  ])
  expect((await talk.step(SEARCHING)).error).toMatchObject({
    kind: 'refused',
    message: expect.stringContaining('web_search = "disabled"'),
  })
  expect((await talk.step(SEARCHING)).error.kind).toBe('history')
})

test.for(APIS)("%s: the user's pictures and the answer's schema go out in the API's own form", async (api) => {
  const images = [{ file: 'shot', mime: 'image/png' }]
  const talk = await converse(api, [], { history: [{ ...user('What is this?'), images }] })
  writeFileSync(path.join(talk.images, 'shot'), 'picture')
  const open = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
  const schema = { ...open, additionalProperties: false }
  await talk.step({ outputSchema: schema })
  await talk.step({ outputSchema: open })

  expect(talk.server.requests[0].prompt).toBe('What is this?')
  expect(JSON.stringify(talk.body(0))).toMatch(new RegExp(`image/png(;base64,|","data":")${btoa('picture')}`))
  const formOf = (format) =>
    ({
      responses: { text: { format: { type: 'json_schema', ...format } } },
      chat: { response_format: { type: 'json_schema', json_schema: format } },
      anthropic: { output_config: { format: { type: 'json_schema', schema } } },
    })[api]
  expect(talk.body(0)).toMatchObject(formOf({ schema, strict: true }))
  expect(talk.body(1)).toMatchObject(formOf({ schema: open, strict: false }))
})

test('a local server is told the schema in words, so that its model can still call tools', async () => {
  const talk = await converse('chat', [], { table: { preset: 'llamacpp' } })
  await talk.step({ outputSchema: { type: 'integer' } })
  expect(talk.body()).not.toHaveProperty('response_format')
  expect(talk.body().messages[0].content).toContain('fits this schema:\n{"type":"integer"}')
})
