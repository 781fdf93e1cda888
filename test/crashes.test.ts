import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { connectModel, startApp } from './app.ts'
import { runHere, startCli } from './cli.ts'
import { scratch } from './scratch.ts'

const KILLS = Number(process.env.WARRANT_KILLS ?? 4)
const KILLS_PER_THREAD = 10

/** A model that never finishes, and makes every kind of write: reasoning, text, overlapping commands, compaction. */
function busy(heard: () => void) {
  let serial = 0
  return async (reply, { body }) => {
    heard()
    const n = serial++
    if (!body.tools?.length) return reply.say('A summary.')
    if (n % 7 === 6) return reply.httpError(400, { code: 'context_length_exceeded', message: 'Too long.' })
    reply.think('Thinking.')
    reply.exec(`echo a${n} >> ran; sleep 0.03`)
    reply.think('More.')
    await sleep(10)
    reply.say('Working on it.')
    reply.exec(`echo b${n} >> ran`)
  }
}

async function killRepeatedly(moments) {
  const files = scratch()
  const model = await connectModel(files)
  await runHere(files, ['exec', 'First.'])
  let heard = () => {}
  model.steps.push(...Array(2000).fill(busy(() => heard())))

  const accepted = ['First.']
  for (const [round, { requests, ms }] of moments.entries()) {
    const text = `Message ${round}.`
    const run = startCli(files, ['exec', '--json', 'resume', '--last', text])
    // Counted from a request, so that the moments fall inside the work however slow the machine is.
    for (let count = 0; count < requests; count++)
      await Promise.race([new Promise((resolve) => (heard = resolve)), run.done])
    await sleep(requests === 0 ? 3 * ms : ms)
    run.child.kill('SIGKILL')
    const { events, code, stderr } = await run.done
    expect([code, stderr]).toEqual([null, ''])
    if (events.length > 0 || model.requests.some((request) => request.text.includes(text))) accepted.push(text)
  }
  await expect.poll(files.processes, { timeout: 30_000 }).toEqual([])

  model.steps.length = 0
  const { app, engine, watchThread, call, close, openFolder } = await startApp(files)
  const thread = await watchThread(app.state.threads[0].id)
  expect(thread.summary().state).toBe('interrupted')
  await openFolder()
  await call('turn/continue', { threadId: thread.id })
  expect([(await thread.ended()).status, model.refusals]).toEqual(['completed', []])

  const items = engine.store.items.before(thread.id, Number.MAX_SAFE_INTEGER, 1_000_000)
  expect(items.filter(({ status }) => status === 'in_progress')).toEqual([])
  expect(items.filter(({ body }) => body.type === 'user_message').map(({ body }) => body.text)).toEqual(
    expect.arrayContaining(accepted),
  )
  const ran = fs.readFileSync(files.at('ran'), 'utf8').trim().split('\n')
  const shown = items.map(({ body }) => body.command?.split(' ')[1])
  expect([new Set(ran).size, ran.filter((name) => !shown.includes(name))]).toEqual([ran.length, []])
  await close()
}

test(
  `killed at ${KILLS} seeded moments, the engine loses no message, runs no command twice and keeps a valid history`,
  { timeout: KILLS * 15_000 },
  async () => {
    const moment = fc.record({ requests: fc.nat(4), ms: fc.nat(200) })
    const moments = await fc.sample(fc.noBias(moment), { seed: 4, numRuns: KILLS })
    for (let at = 0; at < KILLS; at += KILLS_PER_THREAD) await killRepeatedly(moments.slice(at, at + KILLS_PER_THREAD))
  },
)
