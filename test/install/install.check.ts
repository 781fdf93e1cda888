import { execFile, spawn } from 'node:child_process'
import { on, once } from 'node:events'
import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { homedir, tmpdir } from 'node:os'
import path from 'node:path'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import semver from 'semver'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { WebSocket } from 'ws'
import manifest from '../../package.json' with { type: 'json' }
import { restoreUserEnvironment } from '../../scripts/user-environment.js'
import { connectModel } from '../app.ts'
import { scratch } from '../scratch.ts'

const root = path.join(import.meta.dirname, '../..')
const nodes = [...new Set([process.execPath, process.env.STARTED_ON_NODE ?? process.execPath])]
const run = promisify(execFile)

/** As the user's own shell would have it, with that Node first and none of this checkout's tools. */
function npm(node, cwd, ...args) {
  const env = { ...process.env, NODE_ENV: undefined }
  restoreUserEnvironment(env)
  return run('npm', args, { cwd, env: { ...env, PATH: `${path.dirname(node)}:${env.PATH}` } })
}

const sources = { 'a git URL': `git+${pathToFileURL(root).href}` }
beforeAll(async () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'warrant-pack-'))
  await npm(process.execPath, root, 'pack', '--pack-destination', folder)
  sources['a tarball'] = path.join(folder, readdirSync(folder)[0])
  return () => rmSync(folder, { recursive: true })
})

/** A turn that needs every native module, program and grammar that the package brings. */
async function scriptTurn(files) {
  const model = await connectModel(files)
  files.write('~/private', 'not granted')
  model.steps.push(
    (reply) => reply.exec(`cat ${files.at('~/private')} || echo confined`),
    (reply) => reply.exec('test -t 0 && echo "in a" terminal', { tty: true }),
    (reply) => reply.patch('*** Add File: greet.py\n+def greet():\n+    return "needle"'),
    (reply) => reply.call('search', { pattern: 'need+le' }),
    (reply) => reply.call('outline', { path: 'greet.py' }),
  )
  const finished = new Promise((resolve) => model.steps.push((reply, request) => resolve(request, reply.say('Done.'))))
  return async () => {
    const results = [/confined/, /in a terminal/, /greet\.py/, /return "needle"/, /1.2.*greet|greet.*1.2/]
    expect((await finished).outputs).toEqual(results.map((pattern) => expect.stringMatching(pattern)))
    expect(files.read('greet.py')).toBe('def greet():\n    return "needle"\n')
  }
}

/** Starts the command, and waits until it prints the window's address. */
async function serving(command, args, options) {
  const child = spawn(command, args, options)
  onTestFinished(() => void child.kill('SIGKILL'))
  let stderr = ''
  child.stderr.on('data', (text) => (stderr += text))
  const closed = once(child, 'close')
  const { value = '' } = await createInterface(child.stdout)[Symbol.asyncIterator]().next()
  expect(value, stderr).toContain('http://127.0.0.1')
  const stop = async () => ({ code: child.kill('SIGINT') && (await closed)[0], stderr })
  return { url: new URL(value.split(' ').at(-1)), stop }
}

async function connect(url) {
  const socket = new WebSocket(`ws://${url.host}/socket?${url.hash.slice(1)}`, { origin: url.origin })
  const messages = on(socket, 'message')
  await once(socket, 'open')
  return async (method, params) => {
    socket.send(JSON.stringify({ id: 1, method, params }))
    const { reply } = JSON.parse((await messages.next()).value[0])
    expect(reply).toMatchObject({ ok: true })
    return reply.value
  }
}

const cases = nodes.flatMap((node) =>
  ['a tarball', 'a git URL'].flatMap((source) => ['locally', 'globally'].map((scope) => [source, scope, node])),
)

describe.for(cases)('from %s, %s, with %s', ([source, scope, node]) => {
  let warrant = ''
  beforeAll(async () => {
    const prefix = mkdtempSync(path.join(tmpdir(), 'warrant-installed-'))
    const global = scope === 'globally'
    await npm(node, prefix, 'install', `--global=${global}`, '--prefix', prefix, sources[source])
    warrant = path.join(prefix, global ? 'bin' : 'node_modules/.bin', 'warrant')
    return () => rmSync(prefix, { recursive: true })
  })

  /** Each Node runs what each has installed. The real cache spares fetching Node 24 for every scratch home. */
  function optionsFor(files, runner, more = {}) {
    const XDG_CACHE_HOME = process.env.XDG_CACHE_HOME ?? path.join(homedir(), '.cache')
    const PATH = `${path.dirname(runner)}:/usr/local/bin:/usr/bin:/bin`
    return { cwd: files.project, env: { ...files.env, PATH, XDG_CACHE_HOME, ...more } }
  }

  test.for(nodes)('exec runs a turn on %s', async (runner) => {
    const files = scratch()
    const verify = await scriptTurn(files)
    const running = run(warrant, ['exec', 'Go.'], optionsFor(files, runner))
    running.child.stdin.end()
    expect((await running).stdout).toBe('Done.\n')
    await verify()
  })

  test('serve hands out the window, and runs a turn for it', async () => {
    const files = scratch()
    const verify = await scriptTurn(files)
    const { url, stop } = await serving(warrant, ['serve'], optionsFor(files, node))
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text())
    expect((await fetch(new URL(script, url))).headers.get('content-type')).toContain('javascript')

    const call = await connect(url)
    const choice = await call('folder/pick', { path: files.project, create: false })
    const thread = await call('project/open', { choiceId: choice.id, useRepositoryRoot: false, mode: 'auto' })
    await call('turn/start', { threadId: thread.id, text: 'Go.' })
    await verify()
    expect(await stop()).toMatchObject({ code: 0 })
  })

  test("the desktop asks for its Electron's binary, says what to do without it, and starts it once it is there", async () => {
    const files = scratch()
    const asked = []
    const mirror = createServer((request, response) => response.writeHead(asked.push(request.url) && 404).end())
    await once(mirror.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void mirror.close())
    const ELECTRON_MIRROR = `http://127.0.0.1:${mirror.address().port}/`
    const options = optionsFor(files, node, {
      DISPLAY: ':0',
      ELECTRON_MIRROR,
      electron_config_cache: files.at('~/cache'),
    })

    const { stderr } = await (await serving(warrant, [], options)).stop()
    expect(stderr).toMatch(/Electron could not be downloaded.*404.*ELECTRON_MIRROR[^]*to your browser instead/)
    const { major } = semver.minVersion(manifest.peerDependencies.electron)
    expect(asked).toEqual([expect.stringContaining(`electron-v${major}.`)])

    const installed = path.join(realpathSync(warrant), '../..')
    const electron = path.dirname(createRequire(path.join(installed, 'package.json')).resolve('electron'))
    files.write(path.join(electron, 'dist/electron'), '#!/bin/sh\necho "$@"', 0o755)
    files.write(path.join(electron, 'path.txt'), 'electron')
    expect((await run(warrant, ['.'], options)).stdout).toContain(`${installed} --open-folder=${files.project}`)
  })
})
