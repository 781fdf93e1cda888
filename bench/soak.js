// 32 users meet faults for a long time, and leave nothing behind. Linux only. Usage: npm run bench:soak -- [MINUTES [SEED]]
import assert from 'node:assert/strict'
import { globSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { App } from '../e2e/fixture/app.ts'
import { commitAll, manyFiles } from '../e2e/fixture/changes.ts'
import { limits } from '../src/shared/limits.ts'
import { connect } from './load/client.js'
import { Probed } from './load/engine.js'
import { figure, median, megabytes, seeded, sizeArgument, times } from './load/figures.js'
import { descriptorsOf, mountsUnder, processesOf } from './load/leftovers.js'
import { IDLE_TIMEOUT_MS, pick, responses } from './soak-faults.js'

const MINUTES = sizeArgument(20, 'node bench/soak.js [MINUTES [SEED]]')
const SEED = Number(process.argv[3] ?? 1)
const USERS = limits.runningTurns
const SAMPLES = 24
/** Longer than the engine takes to notice an ended command, or to stop watching a folder that is no longer shown. */
const REST_MS = 8000

const tally = new Map(Object.keys(responses).map((name) => [name, 0]))
const count = (name) => tally.set(name, (tally.get(name) ?? 0) + 1)
/** By the text of a running turn, where its responses come from. */
const dice = new Map()

let end = Infinity
const isOver = () => performance.now() > end

const engine = new Probed()
const app = new App(engine)
const temporary = (app.env.TMPDIR = app.folder('tmp'))
const folder = app.folder('shop', manyFiles(50, 50, 'cart'))
const git = commitAll(app, folder)
const model = await app.model((reply, { prompt }) => {
  model.requests.length = model.visits.length = 0
  // A stopped turn's last request can arrive late.
  const name = dice.has(prompt) && !isOver() ? pick(responses, dice.get(prompt)) : 'answers'
  count(name)
  return responses[name][1](reply)
})

/** One user's window, with one thread from its first turn until it is put away. */
async function runThread(client, projectId, random) {
  const { id: threadId } = await client.call('thread/create', { projectId })
  const worktree = random() < 0.5 ? { kind: 'branch', name: 'main' } : undefined
  let own = await connect(engine.address)
  let view = await own.watchThread(threadId)

  const meddling = {
    'turns left alone': [10, () => {}],
    'turns stopped': [3, () => client.call('turn/stop', { threadId })],
    'commands killed by the user': [
      3,
      // It may have ended by itself meanwhile.
      () => Promise.allSettled(view.state.terminals.map(({ id }) => client.call('terminal/close', { terminalId: id }))),
    ],
    'shells opened': [1, () => client.call('terminal/open', { threadId, cols: 80, rows: 24 })],
    'threads archived while running, and restored': [
      1,
      async () => {
        await client.call('thread/archive', { threadId })
        await client.call('thread/unarchive', { threadId })
      },
    ],
    'clients reconnected': [
      3,
      async () => {
        own.close()
        own = await connect(engine.address)
        view = await own.watchThread(threadId)
      },
    ],
  }

  for (let turns = 1 + Math.floor(random() * 5); turns > 0 && !isOver(); turns--) {
    const seed = Math.floor(random() * 2 ** 31)
    const text = `Task ${seed}`
    dice.set(text, seeded(seed))
    await client.call('turn/start', { threadId, text, worktree })
    await sleep(random() * 4000)
    const name = pick(meddling, random)
    await meddling[name][1]()
    count(name)
    const { state } = await client.ended(threadId)
    const { error } = (await client.call('thread/items', { threadId, before: Number.MAX_SAFE_INTEGER })).turns.at(-1)
    count(`turns that ended as ${state}${error ? `: ${error.slice(0, 60)}` : ''}`)
    dice.delete(text)
  }
  own.close()
  const method = random() < 0.5 ? 'thread/archive' : 'thread/delete'
  await client.call(method, { threadId })
  count(method === 'thread/archive' ? 'threads archived' : 'threads deleted')
}

async function sampleMemory() {
  const samples = []
  for (await sleep((MINUTES * 60_000) / SAMPLES); !isOver(); await sleep((MINUTES * 60_000) / SAMPLES))
    samples.push(await engine.ask('memory'))
  return samples
}

async function atRest() {
  await sleep(REST_MS)
  return {
    ...descriptorsOf(engine.pid, Number(new URL(model.url).port)),
    ...(await engine.ask('memory')),
    processes: processesOf(app.home, engine.pid),
    files: globSync('*/**/*', { cwd: temporary }),
  }
}

const leaks = []
function leak(name, found) {
  figure(name, found.length, '', 0)
  if (found.length > 0) leaks.push(`${name}:\n  ${found.slice(0, 10).join('\n  ')}`)
}

/** What `after` holds beyond `before`, with numbers ignored. */
function beyond(before, after) {
  const known = before.map((entry) => entry.replace(/\d+/g, ''))
  return after.filter((entry) => {
    const at = known.indexOf(entry.replace(/\d+/g, ''))
    return at < 0 || known.splice(at, 1).length === 0
  })
}

try {
  app.configure(model.url, `stream_idle_timeout_ms = ${IDLE_TIMEOUT_MS}\nstream_max_retries = 20`)
  await engine.serve(app.env)
  const client = await connect(engine.address)
  const { projectId } = await client.openFolder(folder)
  // One thread first, so that what the engine opens once and for all is open.
  await runThread(client, projectId, seeded(0))
  const before = await atRest()

  console.log(`${USERS} users for ${MINUTES} minutes, seed ${SEED}`)
  end = performance.now() + MINUTES * 60_000
  async function user(number) {
    const random = seeded(SEED * 1000 + number)
    while (!isOver()) await runThread(client, projectId, random)
  }
  const [samples] = await Promise.all([sampleMemory(), ...times(USERS, user)])
  for (const [name, total] of tally) figure(name, total)

  console.log('Memory after a collection')
  const after = await atRest()
  if (process.env.PROFILE) await engine.ask('saveHeap')
  const [first, second] = [samples.slice(0, samples.length / 2), samples.slice(samples.length / 2)]
  for (const [key, name] of Object.entries({ kept: 'kept', rss: 'resident' })) {
    const [early, late] = [first, second].map((half) => megabytes(median(half.map((sample) => sample[key]))))
    figure(`${name}, median of the first half`, early, 'MB')
    figure(`${name}, median of the second half`, late, 'MB', 1.1 * early)
  }
  figure('kept at rest, before', megabytes(before.kept), 'MB')
  figure('kept at rest, after', megabytes(after.kept), 'MB')

  console.log('Left once every thread is archived or deleted')
  leak('processes', beyond(before.processes, after.processes))
  leak('descriptors', beyond(before.open, after.open))
  figure('spare pipe ends, which are made 32 at a time', after.spare, '', 32)
  figure('connections kept alive for the model’s server', after.pooled, '', USERS)
  figure('watches on folders', after.watches, '', before.watches)
  leak('temporary files', beyond(before.files, after.files))
  leak('worktrees', git('worktree', 'list').trim().split('\n').slice(1))
  leak('locks and spare copies', globSync(['.git/**/*.lock', '**/.warrant-*'], { cwd: folder }))

  console.log('Left once the engine has quit')
  client.close()
  await engine.quit()
  leak('processes', processesOf(app.home))
  leak('mounts', mountsUnder(app.home))
  leak('temporary files', globSync('**/*', { cwd: temporary }))
  assert.deepEqual([model.refusals, model.errors, engine.complaints], [[], [], ''])
  assert.equal(leaks.length, 0, leaks.join('\n'))
  assert(tally.get('turns that ended as completed') > 0, 'No turn was completed.')
} finally {
  await app.dispose()
}
