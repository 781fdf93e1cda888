// Runs one agent in a scratch home and repository, and works out its figures.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { familyOf } from '../../src/main/system/platform/table.ts'
import { agents } from './agents.js'
import { startModel } from './model.js'

const STARTS = 5
const PATIENCE_MS = 600_000

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]

function statusOf(pid) {
  try {
    const text = readFileSync(`/proc/${pid}/status`, 'utf8')
    const field = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0)
    return [{ pid: Number(pid), parent: field('PPid'), kilobytes: field('VmRSS') }]
  } catch {
    return []
  }
}

/** What a process and all its descendants hold. Pages that they share count for each. */
function residentMegabytes(root) {
  const table = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(statusOf)
  const family = familyOf(table, ({ pid }) => pid === root)
  return table.reduce((sum, { pid, kilobytes }) => sum + (family.includes(pid) ? kilobytes : 0), 0) / 1024
}

function makeProject(home) {
  const cwd = path.join(home, 'code/project')
  const env = {
    HOME: home,
    PATH: [path.dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(':'),
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    WARRANT_LOCAL_SERVERS: '',
  }
  mkdirSync(cwd, { recursive: true })
  writeFileSync(path.join(home, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.invalid\n')
  writeFileSync(path.join(cwd, 'README.md'), 'A project.\n')
  execFileSync('sh', ['-c', 'git init -q && git add README.md && git commit -qm Start'], { cwd, env })
  return { cwd, env }
}

async function runTurn(name, steps, { cwd, env }, peers) {
  let child
  let memory
  const model = await startModel(steps, () => (memory = residentMegabytes(child.pid)))
  try {
    const launch = agents[name]({ url: model.url, home: env.HOME, peers, steps })
    const [file, ...args] = launch.argv
    const startedAt = performance.now()
    child = spawn(file, args, { cwd, env: { ...env, ...launch.env }, timeout: PATIENCE_MS, killSignal: 'SIGKILL' })
    child.stdin.end()
    child.stdout.resume()
    let said = ''
    child.stderr.on('data', (bytes) => (said = `${said}${bytes}`.slice(-2000)))
    const [code] = await once(child, 'exit')
    const { requests, faults } = model
    if (code !== 0) faults.push(`it exited with ${code}`)
    if (requests.length !== steps + 1) faults.push(`it sent ${requests.length} requests, not ${steps + 1}`)
    if (faults.length > 0) throw new Error(`${name} cannot be measured: ${faults[0]}.\n${said}`)
    return { requests, memory, start: requests[0].askedAt - startedAt }
  } finally {
    model.close()
  }
}

export async function measure(name, steps, peers) {
  // Sandboxes treat /tmp unlike the folders in which people work.
  const home = mkdtempSync('/var/tmp/warrant-bench-')
  try {
    const project = makeProject(home)
    const starts = []
    while (starts.length < STARTS) starts.push((await runTurn(name, 0, project, peers)).start)
    const { requests, memory } = await runTurn(name, steps, project, peers)
    const costs = requests.slice(1).map(({ askedAt }, step) => askedAt - requests[step].answeredAt)
    const tenth = Math.ceil(steps / 10)
    return {
      step: median(costs),
      growth: median(costs.slice(-tenth)) - median(costs.slice(0, tenth)),
      start: median(starts),
      request: requests[0].bytes / 1000,
      memory,
      whole: (requests.at(-1).askedAt - requests[0].askedAt) / 1000,
    }
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 3 })
  }
}
