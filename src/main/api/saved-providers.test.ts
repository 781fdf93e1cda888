import { expect, test } from 'vitest'
import { keysInMemory } from '../config/keys.ts'
import { tableFor } from './saved-providers.ts'

const added = (baseUrl, config = {}) =>
  tableFor({ preset: null, baseUrl, api: 'chat', key: null }, config, { environment: {}, keys: keysInMemory() })

test.each([
  ['https://api.example.com/v1', 'example'],
  ['https://llm.example.co.uk/v1', 'example'],
  ['http://gpu-box:8000/v1', 'gpu-box'],
  ['http://localhost:8000/v1', 'Local server'],
  ['http://192.0.2.1:8000/v1', 'Custom server'],
  ['https://openrouter.ai/api/v1', undefined],
])('a provider added at %s is saved under the name %s', (baseUrl, name) => {
  expect(added(baseUrl).table.name).toBe(name)
})

test('a second provider of one name gets a number, and the first keeps its table', () => {
  const first = added('http://127.0.0.1:8000/v1')
  const config = { model_providers: { [first.id]: first.table } }
  expect(added('http://127.0.0.1:8001/v1', config)).toMatchObject({
    id: '127-0-0-1-8001',
    table: { name: 'Local server 2' },
  })
  expect(added('http://127.0.0.1:8000/v1', config)).toEqual(first)
})
