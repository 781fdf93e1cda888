import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { createConnections } from '../src/main/api/connections.ts'
import { createProviderSettings } from '../src/main/api/provider-settings.ts'
import { keysInMemory } from '../src/main/config/keys.ts'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { endpointFor } from '../src/main/models/endpoint.ts'
import { APIS, serve, temporaryFolder } from './conversation.ts'

/** A longer run: `WARRANT_SEEDS=1000 npx vitest run test/providers`. */
const SEEDS = Number(process.env.WARRANT_SEEDS ?? 3)
const KEY = 'sk-typed-0123456789'
const draft = (fields) => ({ preset: null, baseUrl: null, api: null, key: null, ...fields })

function setUp(config = '', variables = {}) {
  const environment = {
    HOME: temporaryFolder(),
    WARRANT_HOME: temporaryFolder(),
    WARRANT_LOCAL_SERVERS: '',
    ...variables,
  }
  const warrantHome = new WarrantHome(environment)
  const file = warrantHome.file('config.toml')
  if (config) writeFileSync(file, config)
  const keys = keysInMemory()
  const connections = createConnections(warrantHome, { environment, keys })
  const settings = createProviderSettings(warrantHome, { environment, keys })
  const configure = async (choice = null, flags = {}) =>
    (await connections.configure({ scripted: false }, choice, flags)).model
  return { connections, settings, keys, configure, saved: () => (existsSync(file) ? readFileSync(file, 'utf8') : '') }
}

async function ask(model) {
  const history = [{ kind: 'message', role: 'user', source: 'user', text: 'Hello.' }]
  const request = { instructions: 'Be brief.', tools: [], history, cacheKey: 'key', images: '' }
  return Array.fromAsync(model.stream(request, new AbortController().signal))
}

test('at first there are presets, and nothing to talk to', async () => {
  const { connections, settings, configure } = setUp()
  const { presets, ...rest } = connections.status()
  expect(presets.map(({ id }) => id).join(' ')).toBe(
    'openai azure anthropic gemini openrouter ollama lmstudio llamacpp',
  )
  expect(rest).toEqual({ providers: [], defaultModel: null, configProblem: null, modeLimit: null })
  await expect(configure()).rejects.toThrow('Set OPENAI_API_KEY')
  await expect(configure(null, { api: 'anthropic' })).rejects.toThrow('Set ANTHROPIC_API_KEY')
  await expect(settings.test(draft({ preset: 'gemini' }))).rejects.toThrow('Set GEMINI_API_KEY')
})

test('a key in the environment makes its preset a provider, which cannot be removed', async () => {
  const { connections, settings } = setUp('', { ANTHROPIC_API_KEY: KEY })
  expect(connections.status().providers).toMatchObject([{ id: 'anthropic', key: 'environment', removable: false }])
  await expect(settings.remove('anthropic')).rejects.toThrow('ANTHROPIC_API_KEY')
  const choice = { provider: 'anthropic', model: 'claude-opus-5-6', effort: 'high' }
  await settings.setDefault(choice)
  expect(connections.status().defaultModel).toEqual(choice)
  await settings.setDefault({ ...choice, effort: null })
  expect(connections.status().defaultModel.effort).toBeNull()
})

test.for(APIS)('a server that speaks %s is tested, saved without its key, used and forgotten', async (api) => {
  const server = await serve([], { api, key: KEY })
  const { connections, settings, keys, configure, saved } = setUp()
  const typed = draft({ baseUrl: ` ${server.url}/ `, api, key: ` ${KEY}\n` })
  expect(await settings.test(typed)).toEqual(['test-model'])
  expect([saved(), keys.get(server.url)]).toEqual(['', undefined])

  await settings.connect(typed, 'test-model')
  await settings.connect({ ...typed, key: null }, 'other-model')
  const { providers, defaultModel } = connections.status()
  expect(providers).toMatchObject([{ api, baseUrl: server.url, key: 'typed', removable: true }])
  expect(defaultModel).toEqual({ provider: providers[0].id, model: 'other-model', effort: null })
  expect(saved() + JSON.stringify(connections.status())).not.toContain(KEY)
  expect(await settings.list(providers[0].id)).toEqual(['test-model'])
  await ask(await configure())
  expect(server.requests).toMatchObject([{ api, body: { model: 'other-model' } }])

  await settings.remove(providers[0].id)
  expect(connections.status()).toMatchObject({ providers: [], defaultModel: null, configProblem: null })
  expect(keys.get(server.url)).toBeUndefined()
  await expect(configure(defaultModel)).rejects.toThrow('There is no provider')
})

test('a draft that does not work names the cause, and saves nothing', async () => {
  const [guarded, off] = [await serve([], { key: KEY, refuses: true }), await serve()]
  off.close()
  const { settings, keys, saved } = setUp()
  for (const [fields, cause] of [
    [{ baseUrl: guarded.url }, 'needs an API key'],
    [{ baseUrl: guarded.url, key: 'wrong' }, 'rejected the API key'],
    [{ baseUrl: guarded.url, key: 'two words' }, 'Copy it again'],
    [{ baseUrl: off.url }, 'nothing is listening'],
    [{ baseUrl: 'localhost:8080' }, 'starts with http://'],
    [{ baseUrl: guarded.url.replace('//', '//me:secret@') }, 'user name or password'],
    [{ preset: 'azure' }, 'base URL'],
    [{ preset: 'nope' }, 'no preset "nope"'],
    [{}, 'base URL'],
  ])
    await expect(settings.connect(draft(fields), 'test-model')).rejects.toThrow(cause)
  expect([saved(), keys.get(guarded.url)]).toEqual(['', undefined])
})

test('a wrong address, API or model is found by a real request, and named with its field', async () => {
  const server = await serve([], { only: 'chat', models: ['test-model'], refuses: true })
  const none = await serve([], { only: 'none', refuses: true })
  const { settings, saved } = setUp()
  const root = server.url.replace('/v1', '')
  for (const [fields, model, field, message] of [
    [{ baseUrl: `${root}/model`, api: 'chat' }, undefined, 'baseUrl', /no Chat Completions API at .*model\. It is at/],
    [{ baseUrl: none.url, api: 'chat' }, 'test-model', 'baseUrl', /no Chat Completions API at .*\. Check the address/],
    [{ baseUrl: root, api: 'chat' }, 'test-model', 'baseUrl', /It is at .*\/v1\.$/],
    [{ baseUrl: `${server.url}/chat/completions`, api: 'chat' }, undefined, 'baseUrl', /It is at .*\/v1\.$/],
    [{ baseUrl: server.url, api: 'responses' }, 'test-model', 'api', /The server speaks Chat Completions\.$/],
    [{ baseUrl: server.url, api: 'anthropic' }, undefined, 'api', /The server speaks Chat Completions\.$/],
    [{ baseUrl: server.url, api: 'chat' }, 'nope', 'model', /has no such model/],
  ])
    await expect(settings.connect(draft(fields), model)).rejects.toMatchObject({
      field,
      message: expect.stringMatching(message),
    })
  expect(saved()).toBe('')
})

test('an address is corrected in place, and its typed key follows only on the same host', async () => {
  const [server, other] = [await serve([], { key: KEY, refuses: true }), await serve([], { key: KEY, refuses: true })]
  const wrong = server.url.replace('/v1', '')
  const { connections, settings, keys, configure } = setUp(
    `model = "m"\nmodel_provider = "work"\n[model_providers.work]\nbase_url = "${wrong}"`,
  )
  keys.set(wrong, KEY)
  await expect(ask(await configure())).rejects.toMatchObject({ remedy: { provider: 'work', at: 'baseUrl' } })
  await expect(settings.connect(draft({ id: 'work', baseUrl: other.url }))).rejects.toMatchObject({ field: 'key' })
  await settings.connect(draft({ id: 'work', baseUrl: server.url }))
  expect(connections.status().providers).toMatchObject([{ id: 'work', baseUrl: server.url, key: 'typed' }])
  expect([keys.get(wrong), keys.get(server.url)]).toEqual([undefined, KEY])
  keys.set(server.url, 'revoked-key')
  await expect(ask(await configure())).rejects.toMatchObject({ remedy: { provider: 'work', at: 'key' } })
})

test("a provider's secret header does not follow its address to another host", async () => {
  const other = await serve()
  const { settings } = setUp(`[model_providers.work]\nbase_url = "http://127.0.0.1:1"\nhttp_headers.api-key = "${KEY}"`)
  await expect(settings.connect(draft({ id: 'work', baseUrl: other.url }))).rejects.toThrow('no other host')
})

test("a preset's key is not sent to another address", async () => {
  const server = await serve()
  const { connections, settings, configure } = setUp('', { OPENAI_API_KEY: KEY })
  await settings.connect(draft({ preset: 'openai', baseUrl: server.url }), 'test-model')
  await ask(await configure())
  expect(server.requests[0].headers.authorization).toBeUndefined()
  expect(connections.status().providers.find(({ id }) => id === 'openai').baseUrl).toBe('https://api.openai.com/v1')
})

test('OPENAI_BASE_URL moves the preset, with its key', async () => {
  const server = await serve([], { key: KEY })
  const { connections, settings, configure } = setUp('', { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: server.url })
  await settings.connect(draft({ preset: 'openai' }), 'gpt-5.5')
  await ask(await configure())
  expect(server.requests).toHaveLength(1)
  expect(connections.status().providers).toMatchObject([{ id: 'openai', key: 'environment', removable: true }])
})

test('edits keep comments, unknown keys and other providers', async () => {
  const server = await serve()
  const kept = ['# Mine', '# the usual one', 'approval_policy = "never"', '[model_providers.work] # at work']
  const { connections, settings, saved } = setUp(
    `${kept[0]}\nmodel = "a" ${kept[1]}\n${kept[2]}\n\n${kept[3]}\nbase_url = "https://work.invalid/v1"\n`,
  )
  await settings.connect(draft({ preset: 'ollama', baseUrl: server.url }), 'b"\n[x]')
  await settings.setDefault({ provider: 'work', model: 'c', effort: 'low' })
  await settings.remove('ollama')
  for (const line of kept) expect(saved()).toContain(line)
  expect(connections.status()).toMatchObject({
    providers: [{ id: 'work' }],
    defaultModel: { provider: 'work', model: 'c', effort: 'low' },
  })
})

test('any run of edits leaves the providers that it should, in any layout of the file', async () => {
  const server = await serve()
  const layouts = [
    '',
    '[model_providers.work]\nbase_url = "https://work.invalid"\n\n[mcp_servers.a]\ncommand = "a"\n',
    'model_providers.work.base_url = "https://work.invalid"\n',
    'model_providers = { work = { base_url = "https://work.invalid" } }\n',
    '[model_providers]\nwork = { base_url = "https://work.invalid" }',
  ]
  const apiOf = { ollama: 'responses', lmstudio: 'chat', llamacpp: 'anthropic' }
  const holds = async (config, toggled) => {
    const { connections, settings } = setUp(config)
    const expected = new Set(config ? ['work'] : [])
    for (const id of toggled) {
      if (expected.delete(id)) await settings.remove(id)
      else if (apiOf[id]) {
        await settings.connect(draft({ preset: id, baseUrl: server.url, api: apiOf[id] }), id)
        expected.add(id)
      }
      const { providers, configProblem } = connections.status()
      expect([new Set(providers.map((provider) => provider.id)), configProblem]).toEqual([expected, null])
    }
  }
  const examples = layouts.map((layout) => [layout, ['ollama', 'work', 'lmstudio', 'ollama']])
  const toggles = fc.array(fc.constantFrom('work', ...Object.keys(apiOf)))
  await fc.assert(fc.asyncProperty(fc.constantFrom(...layouts), toggles, holds), {
    seed: 4,
    numRuns: examples.length + SEEDS,
    examples,
  })
})

test.for([
  ['model = ', 'line 1'],
  ['model_reasoning_effort = "huge"', 'model_reasoning_effort'],
  ['model_context_window = "big"', 'model_context_window'],
  ['spending_limit = 0', 'spending_limit'],
  ['[model_prices."a.b"]\ninput = 1', 'model_prices.a.b.output'],
  ['[model_providers.a]\nwire_api = "soap"', 'model_providers.a.wire_api'],
  ['model_provider = "constructor"', 'no provider "constructor"'],
  ['model_provider = "azure"', 'base_url'],
  ['model_provider = "a"\n[model_providers.a]\npreset = "nope"', 'no preset "nope"'],
])('the config %j is reported with its cause', async ([config, cause]) => {
  const { connections, configure } = setUp(config)
  expect(connections.status()).toMatchObject({ configProblem: expect.stringContaining(cause), defaultModel: null })
  await expect(configure()).rejects.toThrow(cause)
})

test('a preset needs no table, and a table sets its own key and patience', async () => {
  const { connections, configure, keys } = setUp(`model = "m"\nmodel_provider = "ollama"
[model_providers.work]
name = "Work"
base_url = "https://work.invalid/v1"
env_key = "WORK_TOKEN"
stream_idle_timeout_ms = 1000
stream_max_retries = 0`)
  expect(connections.status().providers).toMatchObject([
    { id: 'work', name: 'Work', api: 'responses', key: 'missing' },
    { id: 'ollama', preset: 'ollama', baseUrl: 'http://127.0.0.1:11434/v1', key: 'none' },
  ])
  expect(connections.keyNames()).toEqual(expect.arrayContaining(['WORK_TOKEN', 'GEMINI_API_KEY', 'OPENAI_API_KEY']))
  const { server } = endpointFor({ model: 'm', model_provider: 'ollama' }, { environment: {}, keys }, null, {})
  expect([server.idleTimeoutMs, (await configure()).maxRetries]).toEqual([300_000, 8])
  await expect(configure({ provider: 'work', model: 'm', effort: null })).rejects.toThrow('Set WORK_TOKEN')
})

test("flags win over the thread's choice, which wins over config.toml", async () => {
  const [a, b, c] = [await serve(), await serve(), await serve([], { api: 'anthropic' })]
  const { configure } = setUp(
    `model = "from-config"\nmodel_provider = "a"\nmodel_reasoning_effort = "low"\nmodel_context_window = 50000
[model_providers.a]\nbase_url = "${a.url}"\n[model_providers.b]\nbase_url = "${b.url}"\nstream_max_retries = 0`,
    { OPENAI_API_KEY: 'for-openai', ANTHROPIC_API_KEY: 'for-anthropic' },
  )
  const choice = { provider: 'b', model: 'chosen', effort: 'high' }
  const flags = { baseUrl: c.url, api: 'anthropic', model: 'flagged', contextWindow: 7000 }
  const models = [await configure(), await configure(choice), await configure(choice, flags)]
  await Promise.all(models.map(ask))
  expect([...a.requests, ...b.requests, ...c.requests]).toMatchObject([
    { body: { model: 'from-config', reasoning: { effort: 'low' } } },
    { body: { model: 'chosen', reasoning: { effort: 'high' } } },
    { body: { model: 'flagged' }, headers: { authorization: 'Bearer for-anthropic' } },
  ])
  const windows = await Promise.all(models.map((model) => model.window(new AbortController().signal)))
  expect(windows.map(({ tokens }) => tokens)).toEqual([50_000, null, 7000])
  expect(models[1].maxRetries).toBe(0)
})

test('discovery finds the local servers that run, and loads no model', async () => {
  const kinds = ['ollama', 'lmstudio', 'llamacpp']
  const running = await Promise.all(kinds.map((preset) => serve([], { local: { preset, context: 4096 } })))
  const [other, off] = [await serve(), await serve()]
  off.close()
  const addresses = [off, ...running, other].map(({ url }) => url.replace('/v1', ''))
  expect(await setUp('', { WARRANT_LOCAL_SERVERS: addresses.join(', ') }).settings.discover()).toEqual(
    kinds.map((preset, n) => ({ preset, baseUrl: running[n].url, models: ['test-model'] })),
  )
  expect(running.flatMap(({ visits }) => visits).filter((route) => route.startsWith('POST'))).toEqual([])
  expect(await setUp().settings.discover()).toEqual([])
})

test('a model is described by the catalogue, or by its local server with a warning', async () => {
  const server = await serve([], { local: { preset: 'ollama', context: 4096 } })
  const { settings } = setUp(`[model_providers.ollama]\nbase_url = "${server.url}"`)
  expect(await settings.describe('openai', 'gpt-5.5')).toEqual({
    efforts: ['low', 'medium', 'high', 'xhigh'],
    contextWindow: 272_000,
    warning: null,
    priced: true,
  })
  expect(await settings.describe('anthropic', 'new')).toMatchObject({
    efforts: [],
    contextWindow: null,
    priced: false,
  })
  expect((await settings.describe('ollama', 'test-model')).warning).toMatch(/4,096.*OLLAMA_CONTEXT_LENGTH/)
  server.close()
  expect(await settings.describe('ollama', 'test-model')).toMatchObject({ contextWindow: null, priced: true })
})
