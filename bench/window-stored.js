// The window with much stored: starting, opening a long thread, and searching.
import assert from 'node:assert/strict'
import { connect } from './load/client.js'
import { figure, median, times } from './load/figures.js'
import { newPage, withApp } from './load/page.js'
import { traced } from './load/profile.js'
import { RARE_WORD, runFirstTurns, seed } from './load/seed.js'

const RUNS = 7
const PROJECTS = 10
const ROW = 'nav .side-list button.side-row'

/** From starting the engine until a new page has painted the sidebar, of which `last` is the last part to come. */
async function timeStart(browser, app, last) {
  const page = await newPage(browser)
  const began = performance.now()
  await app.host.serve(app.env)
  const took = await traced(page, `start until ${last.text}`, async () => {
    await page.goto(app.host.address, { waitUntil: 'commit' })
    await page.evaluate(({ selector, text }) => globalThis.meter.painted(selector, text), last)
    return performance.now() - began
  })
  await page.close()
  await app.host.quit()
  return took
}

async function start(browser, full, threads) {
  await withApp(browser, async (empty) => {
    empty.configure(full.models[0].url)
    const [none, many] = [[], []]
    // The first round fills the caches.
    for (let run = 0; run <= RUNS; run++) {
      none.push(await timeStart(browser, empty, { selector: 'nav > button', text: 'Settings' }))
      many.push(await timeStart(browser, full, { selector: ROW, text: 'Earlier task' }))
    }
    const [emptyMs, fullMs] = [none, many].map((runs) => median(runs.slice(1)))
    figure('start with nothing stored', emptyMs, 'ms')
    figure(`start with ${threads} threads in ${PROJECTS} projects`, fullMs, 'ms')
    figure('ratio', fullMs / emptyMs, '×', 1.2)
  })
}

/** From the click on a thread's row until its last message is painted. */
async function timeOpen({ page }, title) {
  const painted = page.evaluate(async (end) => {
    const { meter } = globalThis
    return (await meter.painted('[role=log] article[aria-label=Agent]', end)) - meter.clickedAt
  }, `The end of ${title}.`)
  await page.locator(ROW, { hasText: title }).click()
  return painted
}

async function open(app, longItems) {
  const [short, long] = [[], []]
  for (let run = 0; run <= RUNS; run++) {
    short.push(await timeOpen(app, 'the short thread'))
    long.push(await timeOpen(app, 'the long thread'))
  }
  const [shortMs, longMs] = [short, long].map((runs) => median(runs.slice(1)))
  figure('open a thread of 100 items', shortMs, 'ms')
  figure(`open a thread of ${longItems} items`, longMs, 'ms')
  figure('ratio', longMs / shortMs, '×', 1.5)
}

async function search(app, stored) {
  const client = await connect(app.host.address)
  const queries = [
    { name: 'a rare word', query: RARE_WORD, occurs: true },
    { name: 'a common word', query: 'const', occurs: true },
    { name: 'three common words', query: 'return thread await', occurs: true },
    { name: 'three that seldom meet', query: 'import export return', occurs: true },
    { name: 'a common word and a short one', query: 'const if', occurs: true },
    { name: 'an absent word', query: 'zqxjkv', occurs: false },
    { name: 'an absent word whose parts are common', query: 'constring', occurs: false },
  ]
  for (const { name, query, occurs } of queries) {
    const took = []
    for (let run = 0; run < RUNS; run++) {
      const began = performance.now()
      assert.equal((await client.call('history/search', { query })).length > 0, occurs, query)
      took.push(performance.now() - began)
    }
    figure(`search ${stored} items: ${name}`, median(took), 'ms', 100)
  }
  client.close()
}

export function stored(browser, share) {
  const [threads, longItems] = [10_000, 50_000].map((count) => Math.ceil(count * share))
  return withApp(browser, async (app) => {
    const firsts = await runFirstTurns(app, PROJECTS)
    const [began, now] = [performance.now(), Date.now()]
    const old = times(threads, (number) => ({
      like: firsts[number % PROJECTS],
      title: `Earlier task number ${number}`,
      items: 95,
      updatedAt: now - (threads - number) * 3_600_000,
    }))
    const items = seed(app, [
      ...old,
      { like: firsts[0], title: 'the long thread', items: longItems, updatedAt: now },
      { like: firsts[0], title: 'the short thread', items: 100, updatedAt: now },
    ])
    figure(`(writing ${items} items)`, (performance.now() - began) / 1000, 's')

    await start(browser, app, threads)
    await app.start()
    await open(app, longItems)
    await search(app, items)
  })
}
