import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { keysInMemory } from '../config/keys.ts'
import { userDefinitions } from './definitions.ts'
import { enableServer, removeServer, saveServer } from './editing.ts'
import { settingsOf } from './settings.ts'

/** A longer run: `WARRANT_SEEDS=1000 npx vitest run mcp/editing`. */
const SEEDS = Number(process.env.WARRANT_SEEDS ?? 10)
const WRITTEN = `# About the model.
model = "x"

[mcp_servers.first]
command = "npx" # About the command.
args = [
  "-y",
  "thing",
]
supports_parallel_tool_calls = true

[mcp_servers.first.env]
PORT = 3000

# About the provider.
[model_providers.p]
base_url = "http://127.0.0.1:1/v1"
`

const text = fc.string({ unit: fc.constantFrom(...'a "\'\\\n#=é'.split('')), minLength: 1, maxLength: 5 })
const values = fc.uniqueArray(
  fc.record({ name: fc.constantFrom('A', 'B', 'c.d'), from: fc.constant('text'), value: text }),
  {
    selector: ({ name }) => name,
  },
)
const transport = fc.oneof(
  fc
    .record({ args: fc.array(text, { maxLength: 3 }), env: values })
    .map((more) => ({ kind: 'stdio', command: 'npx', cwd: null, trustWritable: false, ...more })),
  values.map((headers) => ({ kind: 'http', url: 'http://127.0.0.1:1/mcp', token: null, headers })),
)
const name = fc.constantFrom('first', 'second', 'a b.c')
const edit = fc.record({
  name,
  to: name,
  transport,
  required: fc.boolean(),
  kind: fc.constantFrom('save', 'save', 'remove', 'off'),
})

test('whatever is added, renamed, changed or removed reads back as it was saved, and the rest of the file stays', async () => {
  const files = scratch()
  const options = { warrantHome: new WarrantHome(files.env), environment: {}, keys: keysInMemory() }
  const listed = () =>
    new Map(
      userDefinitions(options).map(({ name, table, problem }) => {
        const settings = problem ?? settingsOf(name, table, 'shown')
        return [
          name,
          JSON.stringify(settings, (key, value) =>
            /env|headers/.test(key) ? value.map((each) => `${each.name}=${each.value}`).sort() : value,
          ),
        ]
      }),
    )
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 4, maxLength: 6 }), async (edits) => {
      files.write('~/.warrant/config.toml', WRITTEN)
      for (const { name, to, transport, required, kind } of edits) {
        const expected = listed()
        const previous = expected.has(name) ? name : null
        if (kind === 'save' && (to === previous || !expected.has(to))) {
          await saveServer(options, previous, {
            name: to,
            transport,
            required,
            startupTimeoutSec: null,
            toolTimeoutSec: null,
          })
          expected.delete(previous)
          const saved = listed().get(to)
          const sorted = (each) => each?.map(({ name, value }) => `${name}=${value}`).sort()
          expect(JSON.parse(saved)).toMatchObject({ required })
          expect(JSON.parse(saved).transport).toEqual({
            ...transport,
            env: sorted(transport.env),
            headers: sorted(transport.headers),
          })
          expected.set(to, saved)
        } else if (previous && kind === 'remove') {
          await removeServer(options, name)
          expected.delete(name)
        } else if (previous) await enableServer(options, name, required)
        expect(listed()).toEqual(expected)
      }
      expect(files.read('~/.warrant/config.toml')).toMatch(
        /# About the model.\nmodel = "x"[^]*\n\[model_providers.p\]\nbase_url/,
      )
    }),
    { seed: 1, numRuns: SEEDS },
  )
})

test('a refusal names the field that it concerns, and a file keeps its line endings', async () => {
  const files = scratch()
  const options = { warrantHome: new WarrantHome(files.env), environment: {}, keys: keysInMemory() }
  const written = WRITTEN.replaceAll('\n', '\r\n')
  files.write('~/.warrant/config.toml', written)
  const save = (name, more) =>
    saveServer(options, null, {
      name,
      transport: { kind: 'http', url: 'http://127.0.0.1:1/mcp', token: null, headers: [], ...more },
    })
  for (const [field, cause, name, more] of [
    ['name', 'must start with', '-', {}],
    ['url', 'user name or password', 'b', { url: 'http://me:word@127.0.0.1:1' }],
    ['token', 'Type the token', 'b', { token: { from: 'secret', value: null } }],
    ['headers', 'not the name of a header', 'b', { headers: [{ name: 'A b', from: 'text', value: 'c' }] }],
  ])
    await expect(save(name, more)).rejects.toMatchObject({ field, message: expect.stringContaining(cause) })
  await save('b', {})
  expect(files.read('~/.warrant/config.toml')).toBe(
    written.replace('# About the provider', '[mcp_servers.b]\r\nurl = "http://127.0.0.1:1/mcp"\r\n\r\n$&'),
  )
})
