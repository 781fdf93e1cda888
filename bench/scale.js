// 32 threads at once, a 33rd that waits, and a rate limit. Usage: npm run bench:scale -- [STEPS A THREAD]
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { App } from '../e2e/fixture/app.ts'
import { commitAll, manyFiles } from '../e2e/fixture/changes.ts'
import { limits } from '../src/shared/limits.ts'
import { connect } from './load/client.js'
import { Probed } from './load/engine.js'
import { figure, loopFigures, median, megabytes, quantile, sizeArgument, times } from './load/figures.js'
import { stream } from './load/stream.js'

const STEPS = Math.max(2, Math.ceil(sizeArgument(20, 'node bench/scale.js [STEPS A THREAD]')))
const THREADS = limits.runningTurns
const WORDS = 50
const RETRY_AFTER_S = 5

// Every word, command and file carries its thread's number, so that one in the wrong place shows.
const markOf = (thread, step) => `t${thread}s${step}`
const wordsOf = (thread, step) => times(WORDS, () => `${markOf(thread, step)} `)
const commandOf = (thread, step) => `echo ${markOf(thread, step)} | tee -a out-${thread}.txt`

const everyoneIsIn = Promise.withResolvers()
const goOn = Promise.withResolvers()
const requests = []
const stepTimes = []
const answeredAt = []
let refusedAt

async function answer(reply, { prompt, outputs }) {
  const [thread, step, at] = [Number(prompt.split(' ')[1]), outputs.length, performance.now()]
  if (requests.push({ thread, step, at }) === THREADS) everyoneIsIn.resolve()
  if (answeredAt[thread] && !refusedAt) stepTimes.push(at - answeredAt[thread])
  if (step === Math.floor(STEPS / 2) && !refusedAt) {
    refusedAt = at
    const error = { message: 'Slow down.', code: 'rate_limit_exceeded' }
    return reply.httpError(429, error, { 'retry-after': `${RETRY_AFTER_S}` })
  }
  await goOn.promise
  await stream(reply, wordsOf(thread, step))
  if (step < STEPS) reply.exec(commandOf(thread, step), { yield_time_ms: 60_000 })
  answeredAt[thread] = performance.now()
}

function checkItems(thread, items) {
  const shown = items.flatMap(({ body }) => (body.type === 'retry' ? [] : [body.text ?? [body.command, body.output]]))
  const steps = times(STEPS, (step) => [
    wordsOf(thread, step).join(''),
    [commandOf(thread, step), `${markOf(thread, step)}\n`],
  ])
  assert.deepEqual(shown, [`Task ${thread}`, ...steps.flat(), wordsOf(thread, STEPS).join('')])
}

function checkFiles(folder, threads) {
  const names = readdirSync(folder).filter((name) => name.startsWith('out-'))
  assert.deepEqual(
    Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')])),
    Object.fromEntries(
      threads.map((thread) => [`out-${thread}.txt`, times(STEPS, (step) => `${markOf(thread, step)}\n`).join('')]),
    ),
  )
}

async function allItems(client, threadId, before = Number.MAX_SAFE_INTEGER) {
  const { items, hasEarlier } = await client.call('thread/items', { threadId, before })
  return hasEarlier ? [...(await allItems(client, threadId, items[0].position)), ...items] : items
}

const engine = new Probed()
const app = new App(engine)
try {
  const folder = app.folder('shop', manyFiles(200, 50, 'cart'))
  commitAll(app, folder)
  const model = await app.model(answer)
  app.configure(model.url)
  await engine.serve(app.env)
  const client = await connect(engine.address)
  const { projectId } = await client.openFolder(folder)
  const inWorktree = (thread) => thread % 2 === 1

  async function start(thread) {
    const { id } = await client.call('thread/create', { projectId })
    const view = await client.watchThread(id)
    const worktree = inWorktree(thread) ? { kind: 'branch', name: 'main' } : undefined
    await client.call('turn/start', { threadId: id, text: `Task ${thread}`, worktree })
    return { id, view }
  }

  console.log(`${THREADS} threads, half in worktrees, each with ${STEPS} steps of ${WORDS} words and a command`)
  const began = performance.now()
  const threads = await Promise.all(times(THREADS, start))
  await everyoneIsIn.promise
  figure(`until all ${THREADS} have a request open`, performance.now() - began, 'ms')
  threads.push(await start(THREADS))
  await client.until(() => client.summary(threads[THREADS].id).waiting)
  assert.equal(client.app.state.threads.filter(({ waiting }) => waiting).length, 1)

  await engine.ask('watchLoop')
  goOn.resolve()
  const ended = await Promise.all(threads.map(({ id }) => client.ended(id)))
  const delay = await engine.ask('loopDelay')
  figure('until all have finished', (performance.now() - began) / 1000, 's')

  const numbers = times(threads.length, (thread) => thread)
  checkFiles(
    folder,
    numbers.filter((thread) => !inWorktree(thread)),
  )
  for (const [thread, { id, view }] of threads.entries()) {
    assert.equal(ended[thread].state, 'completed')
    const stored = await allItems(client, id)
    checkItems(thread, stored)
    assert.deepEqual(view.state.items, stored.slice(-view.state.items.length))
    assert(view.state.turns.at(-1).receipt.changed.includes(`out-${thread}.txt`))
    if (inWorktree(thread)) checkFiles(ended[thread].worktree.path, [thread])
  }
  const firstDone = Math.min(...answeredAt.slice(0, THREADS))
  assert(requests.find(({ thread }) => thread === THREADS).at > firstDone, 'The 33rd did not wait for a place.')
  assert.deepEqual([model.refusals, model.errors, engine.complaints], [[], [], ''])
  console.log('  Every file and item is right and in its place. The 33rd said that it waited, and did.')

  figure('from a response’s end to the next request, median', median(stepTimes), 'ms')
  figure('from a response’s end to the next request, 95th percentile', quantile(stepTimes, 0.95), 'ms')
  loopFigures(delay)
  figure('engine’s resident memory at the end', megabytes((await engine.ask('memory')).rss), 'MB')

  console.log(`One request is refused with a wait of ${RETRY_AFTER_S} s`)
  const early = requests.map(({ at }) => at - refusedAt).filter((after) => after > 0 && after < RETRY_AFTER_S * 1000)
  const waited = threads.filter(({ view }) => view.state.items.some(({ body }) => body.type === 'retry'))
  figure('threads that waited', waited.length)
  figure('requests that crossed the refusal (first 250 ms)', early.filter((after) => after <= 250).length)
  figure('requests in the rest of the wait', early.filter((after) => after > 250).length, '', 0)
  client.close()
} finally {
  await app.dispose()
}
