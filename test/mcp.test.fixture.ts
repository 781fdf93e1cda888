import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { stringify } from 'smol-toml'
import { onTestFinished } from 'vitest'
import { openProject } from './app.ts'

const installed = (name) => path.join(import.meta.dirname, '../node_modules', name, 'dist/index.js')
export const EVERYTHING = installed('@modelcontextprotocol/server-everything')
export const FILESYSTEM = installed('@modelcontextprotocol/server-filesystem')
export const CONTEXT7 = installed('@upstash/context7-mcp')
export const ODD = path.join(import.meta.dirname, 'mcp-server.js')

export const patiently = { timeout: 30_000 }

/** Required, so that however slow the machine is, its tools are in the first request. */
export const surely = { required: true, startup_timeout_sec: 50 }
export const node = (...args) => ({ command: process.execPath, args, ...surely })
export const odd = (files, ...flags) => ({ ...node(ODD, ...flags), env: { TRACE: files.at('~/trace') } })
export const traced = (files) => (files.exists('~/trace') ? files.read('~/trace').trim().split('\n') : [])

/** Gives the project a server `own` that the sandbox can run. It traces to the file `trace` where it works. */
export function shipServer(files, entry = {}) {
  files.write('server.mjs', fs.readFileSync(ODD))
  const own = { command: 'node', args: ['server.mjs'], env: { TRACE: 'trace' }, ...entry }
  files.write('.mcp.json', JSON.stringify({ mcpServers: { own } }))
}

export const addServers = (files, servers) =>
  fs.appendFileSync(files.at('~/.warrant/config.toml'), stringify({ mcp_servers: servers }))

/** A step in which the model calls a tool. */
export const calling =
  (name, given = {}) =>
  (reply) =>
    reply.call(name, given)

export const answering = (answer) => ({ verdict: 'allow', scope: 'once', rules: [], answer: JSON.stringify(answer) })

/** A project whose config.toml has the servers that `servers(files)` returns. */
export async function openWith(servers, options = {}) {
  const opened = await openProject({
    mode: 'full-access',
    prepare: (files) => addServers(files, servers(files)),
    ...options,
  })
  return { ...opened, server: (name) => opened.app.state.mcp.find((server) => server.name === name) }
}

/** Everything that Warrant has stored, as text. */
export const stored = (files) =>
  fs
    .readdirSync(files.at('~/.warrant'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), 'latin1'))
    .join('\n')

// The server would listen on every interface, and cannot be asked for a free port.
const ON_LOOPBACK = `import { Server } from 'node:net'
const { listen } = Server.prototype
Server.prototype.listen = function () { return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port)) }`

export async function startEverythingOverHttp() {
  const preload = `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`
  const child = spawn(process.execPath, ['--import', preload, EVERYTHING, 'streamableHttp'], {
    env: {},
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  const [port] = await once(child, 'message')
  return { child, url: `http://127.0.0.1:${port}/mcp` }
}
