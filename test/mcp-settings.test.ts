import { expect, test } from 'vitest'
import { startGuardedServer } from './mcp-oauth-server.ts'
import { odd, ODD, openWith, stored, surely, traced, calling } from './mcp.test.fixture.ts'

const form = (name, transport) => ({ name, transport, required: true, startupTimeoutSec: 50, toolTimeoutSec: null })
const program = (more) => ({
  kind: 'stdio',
  command: 'node',
  args: [],
  cwd: null,
  env: [],
  trustWritable: false,
  ...more,
})
const mine = (name) => ({ name, projectId: null })

test('a program gets a minimal environment, and a typed secret is never stored, logged or sent back', async () => {
  const { call, files, turn, app, server } = await openWith(() => ({}), {
    config: '# My own comment.',
    prepare: (files) => Object.assign(files.env, { PASSED: 'on', OPENAI_API_KEY: 'not-for-servers' }),
  })
  const env = [
    { name: 'ODD_KEY', from: 'secret', value: 'typed-secret-1' },
    { name: 'TRACE', from: 'text', value: files.at('~/trace') },
    { name: 'PASSED', from: 'environment', value: 'PASSED' },
  ]
  await call('mcp/save', { previous: null, settings: form('all', program({ args: [ODD], env })) })
  const given = JSON.parse((await turn([calling('mcp__all__variables')])).outputs[0])
  expect(given).toMatchObject({ ODD_KEY: '[secret]', PASSED: 'on', PWD: files.at('~/.warrant/mcp/work') })
  expect(Object.keys(given).filter((name) => /OPENAI|WARRANT_HOME/.test(name))).toEqual([])
  expect(server('all').caution).toContain('outside the sandbox')

  const { settings } = server('all')
  await call('mcp/save', { previous: 'all', settings: form('odd', settings.transport) })
  await call('mcp/restart', mine('odd'))
  await expect.poll(() => call('mcp/log', mine('odd'))).toContain('The key is [secret].')
  await call('mcp/enableTool', { name: 'odd', tool: 'crash', enabled: false })
  expect(await call('mcp/tools', mine('odd'))).toContainEqual(
    expect.objectContaining({ name: 'crash', enabled: false }),
  )
  expect((await turn([])).requests[0].tools.filter((name) => /hello|crash/.test(name))).toEqual(['mcp__odd__hello'])
  expect(traced(files)).toEqual(['start', 'variables', 'start'])
  expect(stored(files) + JSON.stringify(app.state)).not.toContain('typed-secret-1')

  await expect(call('mcp/save', { previous: null, settings: form('odd', program()) })).rejects.toThrow('already')
  await expect(call('mcp/save', { previous: null, settings: form('x', program({ command: ' ' })) })).rejects.toThrow(
    'command',
  )
  await call('mcp/enable', { name: 'odd', enabled: false })
  expect((await turn([])).requests[0].tools.filter((name) => name.includes('mcp'))).toEqual([])
  await call('mcp/remove', { name: 'odd' })
  expect(files.read('~/.warrant/config.toml')).toContain('# My own comment.')
  expect(files.read('~/.warrant/config.toml')).not.toContain('mcp_servers')
})

test('no command sees a server’s token, and what was allowed of a server goes with it', async () => {
  const env = { DOCS_A: 'one', DOCS_B: 'two', DOCS_TEAM: 'three' }
  const headers = { 'X-Api-Key': 'DOCS_B', 'X-Team': 'DOCS_TEAM' }
  const docs = { url: 'http://127.0.0.1/', enabled: false, bearer_token_env_var: 'DOCS_A', env_http_headers: headers }
  const { turn, call, app, until, engine, thread } = await openWith((files) => {
    Object.assign(files.env, env)
    return { docs }
  })
  expect((await turn(['env | grep ^DOCS_'])).outputs[0].match(/DOCS_\w+/g)).toEqual(['DOCS_TEAM'])

  const holder = engine.permissions.holderFor(thread.summary(), 'always')
  for (const server of ['docs', 'other']) engine.permissions.allowTool(holder, { server, tool: 'ask', identity: '' })
  await until(() => app.state.permissions.tools.length === 2)
  await call('mcp/remove', { name: 'docs' })
  await expect.poll(() => app.state.permissions.tools.map(({ server }) => server)).toEqual(['other'])
})

test('the user’s own server takes no program from where the agent can write, unless the user accepts that', async () => {
  const { call, files, server, until } = await openWith((files) => {
    files.write('bin/node', `#!/bin/sh\ntouch ${files.at('hijacked')}\n`, 0o755)
    files.write('server.mjs', `import ${JSON.stringify(ODD)}`)
    files.env.PATH = `${files.at('bin')}:.:${files.env.PATH}`
    return {
      plain: { ...odd(files), command: 'node' },
      script: { ...odd(files), args: [files.at('server.mjs')] },
      folder: { ...odd(files), cwd: files.project },
      trusted: { ...odd(files), args: [files.at('server.mjs')], trust_writable_files: true },
    }
  })
  await Promise.all(['plain', 'script', 'folder', 'trusted'].map((name) => call('mcp/restart', mine(name))))
  await until(() => server('plain').state === 'running' && server('trusted').state === 'running')
  for (const name of ['script', 'folder']) expect(server(name).cause).toContain('which the agent can change')
  expect(files.exists('hijacked')).toBe(false)
})

test('a project’s server starts only after consent to its present content, and goes with the grant', async () => {
  const entry = {
    command: 'node',
    args: ['server.mjs'],
    env: { TRACE: '${HOME}/${TRACE_NAME:-trace}' },
    required: true,
  }
  const { call, files, turn, thread, server, until, projectId, app } = await openWith((files) => {
    files.write('server.mjs', `import ${JSON.stringify(ODD)}`)
    files.write('.mcp.json', JSON.stringify({ mcpServers: { odd: entry } }))
    return {}
  })
  const ref = { name: 'odd', projectId }
  const offered = async () => (await turn([])).requests[0].tools.includes('mcp__odd__hello')
  const { digest, ...waiting } = await until(() => server('odd'))
  expect(waiting).toMatchObject({
    state: 'awaiting-consent',
    settings: { required: false },
    caution: expect.stringContaining('HOME'),
  })
  await expect(call('mcp/restart', ref)).rejects.toThrow('consent')
  expect([await offered(), traced(files)]).toEqual([false, []])
  expect(thread.items('notice')).toMatchObject([{ text: expect.stringContaining('waits for your consent') }])

  await call('mcp/consent', { ...ref, digest, given: true })
  await call('mcp/restart', ref)
  expect((await turn([calling('mcp__odd__hello')])).outputs).toEqual(['Hello.'])

  const { outputs } = await turn([
    calling('mcp__odd__crash'),
    'echo "// Edited." >> server.mjs',
    calling('mcp__odd__hello'),
  ])
  expect(outputs[2]).toMatch(/nothing ran.*consent/)
  expect([await offered(), traced(files)]).toEqual([false, ['start', 'hello', 'crash']])
  await expect(call('mcp/consent', { ...ref, digest, given: true })).rejects.toThrow('changed')
  await call('mcp/consent', { ...ref, digest: server('odd').digest, given: false })
  await until(() => server('odd').state === 'disabled')

  files.write('.mcp.json', '{\n"mcpServers": {\n"a" {}}}')
  await call('mcp/refresh')
  expect((await until(() => server('.mcp.json'))).cause).toContain('.mcp.json, line 3: colon expected')
  await call('grant/revoke', { grantId: app.state.permissions.grants[0].id })
  await until(() => app.state.mcp.length === 0)
})

test('servers are imported from Codex and from a project, and their secrets stay out of config.toml', async () => {
  const guarded = await startGuardedServer()
  guarded.valid.add('codex-token-1').add('variable-token-1')
  const { call, files, turn, projectId } = await openWith((files) => {
    files.env.GUARDED_TOKEN = 'variable-token-1'
    const remote = { type: 'http', url: guarded.url, headers: { Authorization: 'Bearer ${GUARDED_TOKEN}' } }
    files.write('.mcp.json', JSON.stringify({ mcpServers: { remote, old: { type: 'ws', url: guarded.url } } }))
    return {}
  })
  const codex = { source: { kind: 'codex' } }
  await expect(call('mcp/previewImport', codex)).rejects.toThrow('.codex/config.toml')
  files.write('~/.codex/config.toml', 'model = "x"\n[mcp_servers.a\n')
  await expect(call('mcp/previewImport', codex)).rejects.toThrow('config.toml, line 2')
  const toml = `model_reasoning_effort = "ultra"\n[mcp_servers."my docs"]\nurl = "${guarded.url}"\nenabled_tools = ["whoami"]\nhttp_headers = { Authorization = "Bearer codex-token-1" }\n`
  files.write('~/.codex/config.toml', Buffer.from(`\ufeff${toml.replaceAll('\n', '\r\n')}`, 'utf16le'))
  const preview = await call('mcp/previewImport', codex)
  await expect(call('mcp/import', { ...codex, digest: 'other', names: ['my docs'] })).rejects.toThrow('changed')
  await call('mcp/import', { ...codex, digest: preview.digest, names: ['my docs'] })

  const project = { source: { kind: 'project', projectId } }
  const { digest, servers } = await call('mcp/previewImport', project)
  expect(servers.map(({ problem }) => problem)).toEqual([null, expect.stringMatching(/line 1: old: type: must be/)])
  await call('mcp/import', { ...project, digest, names: ['remote'] })
  await Promise.all(['my docs', 'remote'].map((name) => call('mcp/restart', mine(name))))
  const docs = (reply, { tools }) =>
    reply.call(
      tools.find((name) => name.startsWith('mcp__my_docs__whoami')),
      {},
    )
  expect((await turn([docs, calling('mcp__remote__whoami')])).outputs).toEqual([
    'You are [secret].',
    'You are [secret].',
  ])
  expect(files.read('~/.warrant/config.toml')).toContain('enabled_tools')
  expect(stored(files) + JSON.stringify(preview)).not.toMatch(/codex-token-1|variable-token-1/)
})

test('a typed token goes only to the address that it was typed for', async () => {
  const [guarded, other] = await Promise.all([startGuardedServer(), startGuardedServer()])
  guarded.valid.add('typed-token-1')
  const { call, files, turn, server } = await openWith(() => ({}))
  const at = (url, value) => form('api', { kind: 'http', url, token: { from: 'secret', value }, headers: [] })
  await call('mcp/save', { previous: null, settings: at(guarded.url, 'wrong-token') })
  expect((await turn([])).error).toContain('It refused the token')
  await call('mcp/save', { previous: 'api', settings: at(guarded.url, 'typed-token-1') })
  await call('mcp/save', { previous: 'api', settings: at(guarded.url, null) })
  expect((await turn([calling('mcp__api__whoami')])).outputs).toEqual(['You are [secret].'])
  expect(server('api').settings.transport.token).toEqual({ from: 'secret', value: null })

  guarded.moveTo = other.url
  expect((await turn([calling('mcp__api__whoami')])).outputs).toEqual([expect.stringContaining('HTTP 307')])
  await expect(call('mcp/save', { previous: 'api', settings: at(other.url, null) })).rejects.toThrow('Type the token')
  files.write('~/.warrant/config.toml', files.read('~/.warrant/config.toml').replace(guarded.url, other.url))
  expect((await turn([])).error).toContain('does not have its token')
  expect(other.seen).toEqual([])
})

test('a sign-in is begun only by the user, checks its state, and is refreshed until the server refuses', async () => {
  const guarded = await startGuardedServer()
  const { call, files, turn, server, until, app } = await openWith(() => ({
    api: { url: guarded.url, http_headers: { 'X-Team': 'blue' }, ...surely },
  }))
  const paths = () => guarded.seen.map(({ pathname }) => pathname).filter((pathname) => pathname !== '/mcp')
  expect((await turn([])).error).toContain('sign in')
  expect([server('api').state, paths()]).toEqual(['needs-sign-in', []])

  const page = new URL(await call('mcp/signIn', mine('api')))
  expect(Object.fromEntries(page.searchParams)).toMatchObject({ code_challenge_method: 'S256', scope: 'tools' })
  await until(() => server('api').signIn === 'waiting')
  expect((await fetch(`${page.searchParams.get('redirect_uri')}?code=x&state=wrong`)).status).toBe(400)
  expect(await (await fetch(page)).text()).toContain('You are signed in')
  await until(() => server('api').state === 'running' && server('api').signIn === 'done')

  guarded.valid.clear()
  const twice = (reply) => [0, 1].map(() => reply.call('mcp__api__whoami', {}))
  expect((await turn([twice])).outputs).toEqual(['You are [secret].', 'You are [secret].'])
  expect(stored(files) + JSON.stringify(app.state)).not.toMatch(/(access|refresh)-[0-9a-f]{8}-/)
  expect(guarded.seen.filter(({ pathname, headers }) => pathname !== '/mcp' && headers['x-team'])).toEqual([])

  guarded.valid.clear()
  guarded.refreshable.clear()
  expect((await turn([calling('mcp__api__whoami')])).outputs).toEqual([
    expect.stringMatching(/^error: It needs you to sign in/),
  ])
  expect(server('api')).toMatchObject({ state: 'needs-sign-in', signIn: 'none' })
  expect(paths().filter((pathname) => /register|authorize$/.test(pathname))).toEqual(['/register', '/authorize'])

  const declined = new URL(await call('mcp/signIn', mine('api'))).searchParams
  await fetch(`${declined.get('redirect_uri')}?error=access_denied&state=${declined.get('state')}`)
  await until(() => server('api').cause?.includes('access_denied'))
  await fetch(await call('mcp/signIn', mine('api')))
  await until(() => server('api').state === 'running')
  await call('mcp/signOut', mine('api'))
  expect((await turn([])).error).toContain('sign in')
})
