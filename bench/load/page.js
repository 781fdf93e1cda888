import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { App } from '../../e2e/fixture/app.ts'
import config from '../../playwright.config.ts'
import { Probed } from './engine.js'
import { quantile } from './figures.js'

/** About as fast as anyone types, and no multiple of a frame. */
const KEY_MS = 71

/** In the page, before its own scripts: what the figures are read from. */
function instrument() {
  const meter = (globalThis.meter = { keys: [], clickedAt: 0, timers: 0 })
  const nextFrame = requestAnimationFrame.bind(globalThis)
  /** A message that is posted while a frame is made arrives once that frame has been painted. */
  function afterPaint(done) {
    const { port1, port2 } = new MessageChannel()
    port1.onmessage = () => done(performance.now())
    port2.postMessage(null)
  }
  addEventListener('click', ({ timeStamp }) => (meter.clickedAt = timeStamp), true)
  addEventListener(
    'keydown',
    ({ timeStamp }) => nextFrame(() => afterPaint((now) => meter.keys.push(now - timeStamp))),
    true,
  )
  /** When the first frame was painted in which the last such element shows this text. */
  meter.painted = (selector, text) =>
    new Promise((resolve) => {
      nextFrame(function check() {
        const last = [...document.querySelectorAll(selector)].at(-1)
        if (last?.textContent.includes(text) && last.checkVisibility({ checkVisibilityCSS: true })) afterPaint(resolve)
        else nextFrame(check)
      })
    })
  for (const name of ['setTimeout', 'setInterval', 'requestAnimationFrame']) {
    const schedule = globalThis[name].bind(globalThis)
    globalThis[name] = (callback, ...rest) => schedule((...args) => (meter.timers++, callback(...args)), ...rest)
  }
}

/** A page with the meter in it. Animations are on, unlike in the tests. */
export async function newPage(browser) {
  const page = await browser.newPage({ viewport: config.use.viewport })
  await page.addInitScript(instrument)
  return page
}

/** Runs `work` with a Warrant that has a home and a page of its own. */
export async function withApp(browser, work) {
  const app = new App(new Probed(await newPage(browser)))
  try {
    await work(app)
    assert.deepEqual([app.pageErrors, app.host.complaints], [[], ''])
  } finally {
    await app.page.close()
    await app.dispose()
  }
}

/** Types into the composer at a steady pace, however the page keeps up. Returns the 95th percentile, key to paint. */
export async function typingDelay({ page, composer }, keys) {
  const text = 'please keep the totals in cents '.repeat(keys).slice(0, keys)
  await composer.focus()
  await page.evaluate(() => (globalThis.meter.keys = []))
  const browser = await page.context().newCDPSession(page)
  const pressed = []
  for (const key of text) {
    pressed.push(browser.send('Input.dispatchKeyEvent', { type: 'keyDown', key, text: key }))
    pressed.push(browser.send('Input.dispatchKeyEvent', { type: 'keyUp', key }))
    await sleep(KEY_MS)
  }
  await Promise.all(pressed)
  await page.waitForFunction((count) => globalThis.meter.keys.length === count, keys)
  assert.equal(await composer.inputValue(), text)
  const delays = await page.evaluate(() => globalThis.meter.keys)
  await composer.fill('')
  return quantile(delays, 0.95)
}

/** The bytes that the page's scripts keep after a collection. */
export async function pageMemory(page) {
  const browser = await page.context().newCDPSession(page)
  await browser.send('HeapProfiler.collectGarbage')
  const { usedSize, embedderHeapUsedSize, backingStorageSize } = await browser.send('Runtime.getHeapUsage')
  return usedSize + embedderHeapUsedSize + backingStorageSize
}

/** The processor time of all the browser's processes so far, in milliseconds. */
export async function browserCpu(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo')
  return processInfo.reduce((sum, { cpuTime }) => sum + cpuTime * 1000, 0)
}
