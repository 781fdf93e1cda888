import { expect, test } from 'vitest'
import { isSecret, secretsInLine } from './secrets.ts'

test('a key in a command line or an address is a secret, and a switch is none', () => {
  const args = ['-y', 'token-counter', 'src', '--api-key', 'one-1', '--token=two-2', '--no-auth', '--port', '80']
  expect(secretsInLine({ args })).toEqual(['one-1', 'two-2'])
  expect(secretsInLine({ url: 'http://127.0.0.1/mcp?apiKey=three-3&team=blue' })).toEqual(['three-3'])
  expect([isSecret('USE_OAUTH', 'true'), isSecret('X-Api-Key', 'four-4')]).toEqual([false, true])
})
