import { expect, test } from 'vitest'
import { keysInMemory } from '../config/keys.ts'
import { endpointFor } from './endpoint.ts'
import { withQuery } from '../config/request-extras.ts'

const credentials = { environment: { OPENAI_API_KEY: 'own-key', BROKEN: 'a\nb' }, keys: keysInMemory() }
const serverOf = (config) => endpointFor({ model: 'm', ...config }, credentials, null, {}).server
const provider = (table) =>
  serverOf({ model_provider: 'a', model_providers: { a: { base_url: 'https://a.test', ...table } } })

test('a query is added as text', () => {
  expect(withQuery('https://a.test/m?limit=1', { v: 'a&b c' })).toBe('https://a.test/m?limit=1&v=a%26b%20c')
})

test('Codex’s ways to name a server and its key hold, or are refused', () => {
  expect(serverOf({ openai_base_url: 'https://b.test/v1' })).toMatchObject({
    baseUrl: 'https://b.test/v1',
    key: 'own-key',
  })
  expect([provider({}).key, provider({ requires_openai_auth: true }).key]).toEqual([null, 'own-key'])
  expect(provider({ requires_openai_auth: true, experimental_bearer_token: 'theirs' })).toMatchObject({
    key: null,
    extras: { headers: { authorization: 'Bearer theirs' }, secrets: expect.arrayContaining(['theirs']) },
  })
  expect(() => provider({ auth: { command: 'token' } })).toThrow('model_providers.a.auth is a way to sign in')
  expect(() => provider({ env_http_headers: { x: 'BROKEN' } })).toThrow('The x header of model_providers.a must be')
  expect(() => serverOf({ forced_login_method: 'chatgpt' })).toThrow('no API key is used')
})
