import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { asSystemReads, looksSecret } from '../system/environment.ts'
import { agentEnvironment, sandboxEnvironment, userEnvironment } from './environment.ts'

const seeded = { seed: 20_261, numRuns: 300 }
const places = { home: '/home/user', temporary: '/tmp', cache: '/cache', gitConfig: '/gitconfig', proxyUrl: null }
const words = fc.array(fc.stringMatching(/^[A-Z0-9]{1,8}$/), { maxLength: 3 })

test('on Windows a variable is found in any case, and Path is PATH in every copy', () => {
  const env = asSystemReads({ Path: 'C:\\bin', ProgramFiles: 'C:\\Programs' }, 'win32')
  expect([env.PATH, env.Path, env.PROGRAMFILES, env.HOME]).toEqual(['C:\\bin', 'C:\\bin', 'C:\\Programs', undefined])
  expect({ ...env }).toEqual({ PATH: 'C:\\bin', ProgramFiles: 'C:\\Programs' })
  expect(asSystemReads({ Path: 'other' }, 'linux').PATH).toBeUndefined()
})

test('a name with a secret word in it is dropped, in any case and wherever the word stands', async () => {
  const secret = fc.constantFrom(...'TOKEN SECRET PASSWORD PASS PW KEY APIKEY AUTH CREDENTIALS DSN PAT'.split(' '))
  const property = fc.property(words, secret, words, fc.boolean(), (before, word, after, lower) => {
    const upper = [...before, word, ...after].join('_')
    const name = lower ? upper.toLowerCase() : upper
    expect(sandboxEnvironment({ [name]: 'value' }, places)).not.toHaveProperty([name])
  })
  await fc.assert(property, seeded)
})

test('a value with a login in an address is dropped, whatever its name and the text around it', async () => {
  const property = fc.property(fc.string(), fc.string({ minLength: 1 }), fc.string(), (before, password, after) => {
    const value = `${before}redis://:${encodeURIComponent(password)}@cache${after}`
    expect(sandboxEnvironment({ STORE: value }, places)).not.toHaveProperty('STORE')
  })
  await fc.assert(property, seeded)
})

test.each([
  ['PATH', '/home/user/keys/bin:/opt/node@24/bin'],
  ['GIT_AUTHOR_NAME', 'Test'],
  ['TOKENIZERS_PARALLELISM', 'false'],
  ['PYTHON_KEYRING_BACKEND', 'keyring.backends.null.Keyring'],
  ['DATABASE_URL', 'postgres://localhost/shop'],
  ['NODE_OPTIONS', '--max-old-space-size=4096'],
])('%s=%s is no secret', (name, value) => {
  expect(looksSecret(name, value)).toBe(false)
})

test("the user's own cache settings give way to Warrant's, however they are spelled", () => {
  const own = { NPM_CONFIG_CACHE: '/home/user/.npm', GOBIN: '/home/user/bin' }
  const env = sandboxEnvironment(own, { ...places, ofTools: { npm_config_cache: '/cache/npm', GOBIN: undefined } })
  expect(Object.values(env).filter((value) => value?.startsWith('/home/user/'))).toEqual([])
})

test('what npm start added is dropped, while npm settings of the user are kept otherwise', () => {
  const own = { npm_config_registry: 'http://localhost:4873' }
  expect(userEnvironment({ ...own, ELECTRON_RUN_AS_NODE: '1' })).toEqual(own)
  expect(userEnvironment({ npm_lifecycle_event: 'start', npm_config_prefix: '/app', INIT_CWD: '/app' })).toEqual({})
})

test("no command gets a model's key, or what would make bash run other words", () => {
  const env = agentEnvironment(
    { MODEL_ACCESS: 'decoy', BASH_ENV: 'decoy', 'BASH_FUNC_ls%%': 'decoy' },
    ['MODEL_ACCESS'],
    false,
  )
  expect(Object.values(env)).not.toContain('decoy')
})
