// An MCP server over stdio that misbehaves on request. Each start and each call adds a line to the file in $TRACE.
import { exec, spawn } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'

const trace = (line) => appendFileSync(process.env.TRACE, `${line}\n`)
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const text = (said) => ({ content: [{ type: 'text', text: said }] })
const answers = new Map()
const held = []

const tools = {
  hello: () => text('Hello.'),
  variables: () => text(JSON.stringify(process.env)),
  async run({ command }) {
    const { stdout, stderr, code } = await promisify(exec)(command).catch((error) => error)
    return { ...text(stdout + stderr), isError: Boolean(code) }
  },
  hang: () => new Promise(() => {}),
  crash: () => (console.error('Out of cheese.'), process.exit(3)),
  hold: () => new Promise((resolve) => held.push(() => resolve(text('Released.')))),
  async ask({ message, url }) {
    const id = crypto.randomUUID()
    const requestedSchema = { type: 'object', properties: { word: { type: 'string' } } }
    send({
      id,
      method: 'elicitation/create',
      params: url ? { mode: 'url', message, url, elicitationId: id } : { message, requestedSchema },
    })
    for (const release of held.splice(0)) setImmediate(() => release())
    return text(JSON.stringify(await new Promise((resolve) => answers.set(id, resolve))))
  },
  grow({ names }) {
    for (const name of names) tools[name] = () => text(`This is ${name}.`)
    send({ method: 'notifications/tools/list_changed' })
    return text('Grown.')
  },
}

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: 'odd', version: '1' },
  }),
  'tools/list': () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })) }),
  'tools/call': ({ name, arguments: given }) => (trace(name), tools[name](given)),
}

trace('start')
console.log('A banner, where only messages belong.')
console.error(`The key is ${process.env.ODD_KEY}.`)
if (process.argv.includes('--stubborn')) {
  // As under npx: a child that outlives its parent, here in a session of its own and deaf to polite signals.
  spawn('bash', ['-c', 'trap "" TERM HUP; sleep 600'], { detached: true, stdio: 'ignore' })
  process.on('SIGTERM', () => {})
  setInterval(() => {}, 60_000)
}
createInterface(process.stdin).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line)
  if (!method) answers.get(id)(result)
  else if (id !== undefined) send({ id, result: await methods[method](params) })
})
