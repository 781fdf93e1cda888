// The window under load, and at rest.
import assert from 'node:assert/strict'
import { globSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from '@playwright/test'
import { commitAll, manyFiles } from '../e2e/fixture/changes.ts'
import { limits } from '../src/shared/limits.ts'
import { connect } from './load/client.js'
import { figure, loopFigures, megabytes } from './load/figures.js'
import { browserCpu, pageMemory, typingDelay, withApp } from './load/page.js'
import { traced } from './load/profile.js'
import { stream } from './load/stream.js'

const LINE = 'compiling module 4711 of the shop, with warnings about the cart'
const PARAGRAPH = 'The **total** is kept in `cents`, so that rounding happens once and only at the end.\n\n'
const WORDS = PARAGRAPH.repeat(16).split(/(?<= )/)
/** Flat, beside the hundreds of megabytes that pass through. */
const MOST_GROWTH_MB = 20
const SLOW = { timeout: 120_000 }

const keysFor = (share) => Math.max(20, Math.ceil(120 * share))

async function typingFigures(app, name, share, idle) {
  await app.host.ask('watchLoop')
  const busy = await traced(app.page, name, () => typingDelay(app, keysFor(share)))
  const delay = await app.host.ask('loopDelay')
  figure('key to paint, 95th percentile', busy, 'ms', 50)
  figure(`as a multiple of idle (${idle.toFixed(0)} ms)`, busy / idle, '×', 2)
  loopFigures(delay)
}

const memoryOf = async ({ host, page }) => ({ ...(await host.ask('memory')), page: await pageMemory(page) })

async function growthFigures(app, before) {
  const now = await memoryOf(app)
  figure('engine: growth of what it keeps', megabytes(now.kept - before.kept), 'MB', MOST_GROWTH_MB)
  figure('engine: growth of resident memory', megabytes(now.rss - before.rss), 'MB')
  figure('page: growth of what it keeps', megabytes(now.page - before.page), 'MB', MOST_GROWTH_MB)
}

async function timed(name, work) {
  const began = performance.now()
  await work()
  figure(name, performance.now() - began, 'ms')
}

/** Each thread writes for about five seconds, runs a command that changes a file, and so on. One is on screen. */
export function streaming(browser, share) {
  return withApp(browser, async (app) => {
    const threads = limits.runningTurns
    const working = new Set()
    let steps = 0
    commitAll(app, app.folder('shop', manyFiles(200, 50, 'cart')))
    await app.startInProject(async (reply, { prompt, outputs }) => {
      const number = Number(prompt.split(' ')[1])
      if (outputs.length > 0) working.add(number)
      // The first answers differ in length, so that the threads do not march in step.
      await stream(reply, outputs.length > 0 ? WORDS : WORDS.slice((number * WORDS.length) / threads))
      reply.exec(`date | tee -a out-${number}.txt`)
      steps++
    })
    const idle = await typingDelay(app, keysFor(share))

    const client = await connect(app.host.address)
    const projectId = client.app.state.projects[0].id
    for (let number = 1; number < threads; number++) {
      const { id } = await client.call('thread/create', { projectId })
      const worktree = number % 2 === 1 ? { kind: 'branch', name: 'main' } : undefined
      await client.call('turn/start', { threadId: id, text: `Task ${number}`, worktree })
    }
    await app.composer.fill('Task 0')
    await app.button('Send').click()
    await expect.poll(() => working.size, SLOW).toBe(threads)
    const before = steps
    await typingFigures(app, 'streaming', share, idle)
    figure('commands meanwhile', steps - before)
    assert.equal(client.app.state.threads.filter(({ state }) => state === 'running').length, threads)
    await expect(app.rows('Agent').last()).toContainText('rounding happens once')
    client.close()
  })
}

export function printing(browser, share) {
  return withApp(browser, async (app) => {
    const bytes = Math.ceil(200 * share) * 2 ** 20
    const run = (command) => (reply) => reply.exec(command, { yield_time_ms: 300_000 })
    const done = (reply) => reply.say('Printed.')
    await app.startInProject([run('seq 100000'), done, run(`yes ${LINE} | head -c ${bytes}`), done, run(`yes ${LINE}`)])
    await app.send('Print a little')
    await app.answered('Printed.')
    const idle = await typingDelay(app, keysFor(share))

    const before = await memoryOf(app)
    await timed(`printing ${megabytes(bytes)} MB`, async () => {
      await app.send('Print much')
      await expect(app.rows('Agent')).toHaveCount(2, SLOW)
    })
    const logs = globSync(join(app.env.WARRANT_HOME, 'threads/*/logs/*.log'))
    assert.equal(Math.max(...logs.map((log) => statSync(log).size)), bytes)
    await growthFigures(app, before)

    console.log('A command prints without end')
    await app.send('Print for ever')
    await expect(app.rows('Command').nth(2)).toContainText(`${LINE}\n${LINE}`)
    await typingFigures(app, 'printing', share, idle)
    await growthFigures(app, before)
    await timed('Stop', async () => {
      await app.button('Stop').click()
      await app.button('Send').waitFor()
    })
  })
}

async function openShell(app) {
  await app.button('Terminal').click()
  await expect(app.terminal).toContainText(/[$#] /)
}

export function terminal(browser, share) {
  return withApp(browser, async (app) => {
    const { keyboard } = app.page
    await app.startInProject([])
    await openShell(app)
    // Fills the scrollback, which is bounded but not empty.
    await keyboard.type('seq 20000\n')
    await expect(app.terminal).toContainText('19999')
    const idle = await typingDelay(app, keysFor(share))

    const before = await memoryOf(app)
    await app.terminal.click()
    await keyboard.type('yes\n')
    await expect(app.terminal).toContainText('yyyyy')
    await typingFigures(app, 'terminal', share, idle)
    await growthFigures(app, before)
    await app.terminal.click()
    await timed('Ctrl-C until the prompt shows', async () => {
      await keyboard.press('Control+C')
      await app.page.evaluate(() => globalThis.meter.painted('.xterm-rows', 'shop'))
    })
    await keyboard.type('echo "alive $((6 * 7))"\n')
    await expect(app.terminal).toContainText('alive 42')
  })
}

async function restFigures(browser, app, name, seconds) {
  // What a turn or a click leaves to do is over by then.
  await sleep(3000)
  await app.page.evaluate(() => (globalThis.meter.timers = 0))
  await app.host.ask('watchIdle')
  const before = await browserCpu(browser)
  await sleep(seconds * 1000)
  const browserMs = (await browserCpu(browser)) - before
  const engine = await app.host.ask('idle')
  figure(`${name}: engine’s timers in ${seconds} s`, engine.timers, '', 0)
  figure(`${name}: engine’s CPU`, engine.cpuMs / seconds / 10, '%', 1)
  // The sidebar's ages move on twice a minute.
  figure(`${name}: page’s timers in ${seconds} s`, await app.page.evaluate(() => globalThis.meter.timers), '', 1)
  figure(`${name}: browser’s CPU`, browserMs / seconds / 10, '%', 1)
}

export function idle(browser, share) {
  return withApp(browser, async (app) => {
    const seconds = Math.max(3, Math.ceil(10 * share))
    await app.startInProject([(reply) => reply.exec('date > today.txt'), (reply) => reply.say('Written.')])
    await app.send('Write the date')
    await app.answered('Written.')
    await restFigures(browser, app, 'a thread open', seconds)
    await openShell(app)
    await restFigures(browser, app, 'a shell open too', seconds)
  })
}
