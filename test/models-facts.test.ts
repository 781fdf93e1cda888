import { describe, expect, test } from 'vitest'
import { keysInMemory } from '../src/main/config/keys.ts'
import { presets } from '../src/main/models/catalogue.ts'
import { endpointAt } from '../src/main/models/endpoint.ts'
import { dollarsFor } from '../src/main/models/prices.ts'
import { profileOf } from '../src/main/models/profile.ts'
import { serverFrom } from '../src/main/models/providers.ts'
import { APIS, converse } from './conversation.ts'

describe.for([
  ['ollama', true, /OLLAMA_CONTEXT_LENGTH/],
  ['lmstudio', true, /LM Studio/],
  ['llamacpp', false, /llama-server/],
])('%s', ([preset, truncates, advice]) => {
  const local = { preset, context: 4096 }

  test.for(APIS)('is recognised behind a plain address over %s, asked once, and costs nothing', async (api) => {
    const talk = await converse(api, [], { local })
    expect(await talk.window()).toEqual({ tokens: 4096, truncates, howToRaise: expect.stringMatching(advice) })
    const asked = talk.server.visits.length
    await talk.window()
    expect((await talk.step()).usage).toMatchObject({ dollars: 0, unpriced: false })
    expect(talk.server.visits).toHaveLength(asked + 1)
  })

  test('lets a setting lower its window, and never raise it', async () => {
    const windowWith = async (model_context_window) =>
      (await converse('chat', [], { local, table: { preset }, config: { model_context_window } })).window()
    expect(await windowWith(100_000)).toMatchObject({ tokens: 4096, howToRaise: expect.stringMatching(advice) })
    expect(await windowWith(2000)).toMatchObject({
      tokens: 2000,
      howToRaise: expect.stringMatching(/--context-window/),
    })
  })
})

test('a server that truncates and hides its length is sent nothing until the user gives one', async () => {
  const local = { preset: 'ollama', context: null }
  const talk = await converse('chat', [], { local })
  expect((await talk.step()).error.message).toMatch(/model_context_window/)
  expect(talk.server.requests).toEqual([])
  const told = await converse('chat', [], { local, config: { model_context_window: 9000 } })
  expect(await told.window()).toMatchObject({ tokens: 9000, truncates: true })
})

test('a model that Ollama lacks is named', async () => {
  const talk = await converse('chat', [], { name: 'absent', local: { preset: 'ollama', context: 4096 } })
  await expect(talk.window()).rejects.toMatchObject({ kind: 'refused', message: expect.stringMatching(/'absent'/) })
})

test.for([
  ['gpt-5.5', 272_000],
  ['openai/gpt-6.2-sol', 500_000],
  ['claude-sonnet-5-6', 1_000_000],
  ['claude-haiku-4-5-20251001', 200_000],
  ['gpt-9', null],
  ['test-model', null],
])('the window of %s is %s at any address', async ([name, tokens]) => {
  expect(await (await converse('responses', [], { name })).window()).toMatchObject({ tokens, truncates: false })
})

test("a hosted preset is not asked for a local server's pages", async () => {
  const talk = await converse('responses', [], { table: { preset: 'azure' } })
  await talk.step()
  expect(talk.server.visits).toEqual(['POST /v1/responses'])
})

describe('prices', () => {
  const tokens = { input: 100_000, cached: 50_000, written: 0, output: 10_000 }
  function price(id, model, { config = {}, table = {}, ...counts } = {}) {
    const server = serverFrom(id, table, { environment: {}, keys: keysInMemory() })
    return dollarsFor({ ...tokens, ...counts }, profileOf(endpointAt(server, model, config)))
  }

  test.for([
    ['openai', 'gpt-5.5', 0.575],
    ['openai', 'gpt-5.5-2026-04-23', 0.575],
    ['openrouter', 'openai/gpt-5.5', 0.575],
    ['anthropic', 'claude-haiku-4-5-20251001', 0.105],
    ['openai', 'gpt-6.2-sol', 0.205],
    ['ollama', 'gpt-5.5', 0],
  ])('at %s, %s costs $%d', async ([id, model, dollars]) => {
    expect(await price(id, model)).toBeCloseTo(dollars, 8)
  })

  test.for([
    ['anthropic', 'claude-opus-4-10'],
    ['gemini', 'gemini-3.8-flash-ultra'],
    ['openai', 'gpt-5.99'],
  ])('at %s, %s does not take the price of a namesake', async ([id, model]) => {
    expect(await price(id, model)).toBeNull()
  })

  test('every suggested model has a price', async () => {
    for (const { id, suggestedModels } of presets)
      for (const model of suggestedModels) expect(await price(id, model), model).toBeGreaterThan(0)
  })

  test.for([
    [{ cost: 4 }, 4],
    [{ cost: 1, is_byok: true, cost_details: { upstream_inference_cost: 2 } }, 3],
    [{ cost: 1, is_byok: false, cost_details: { upstream_inference_cost: 1 } }, 1],
  ])('a server that reports %j has charged $%d', async ([cost, dollars]) => {
    const talk = await converse('chat', (reply) => reply.finish('completed', { usage: { prompt_tokens: 1, ...cost } }))
    expect((await talk.step()).usage).toMatchObject({ dollars, unpriced: false })
  })

  test('a long request is dearer as a whole', async () => {
    expect(await price('openai', 'gpt-6.2-sol', { input: 300_000, cached: 0 })).toBeCloseTo(1.2 + 0.15, 8)
  })

  test('an unknown seller has no price until config.toml gives one', async () => {
    const table = { base_url: 'https://gateway.invalid/v1' }
    const config = { model_prices: { 'gpt-5.5': { input: 10, cached_input: 2, output: 100 } } }
    expect(await price('mine', 'gpt-5.5', { table })).toBeNull()
    expect(await price('mine', 'gpt-5.5', { table, config })).toBeCloseTo(1.6, 8)
  })
})
