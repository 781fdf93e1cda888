// How soon the Changes tab shows a large diff, and how much of it the page holds. Run with `npm run bench:diff`.
import { chromium } from '@playwright/test'
import { App } from '../e2e/fixture/app.ts'
import { findChromium } from '../e2e/fixture/binaries.ts'
import { chooseScope, commitAll, manyFiles, openChanges } from '../e2e/fixture/changes.ts'
import { Served } from '../e2e/fixture/launchers.ts'
import config, { BROWSER_FLAGS } from '../playwright.config.ts'

const RUNS = 5
const FRAMES = 300
const PIXELS_A_FRAME = 100

const quantile = (values, share) => Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length * share)])

/** In the page: from the last click before them until a frame has been painted with lines of the diff. */
function timeFirstScreen() {
  let clicked = 0
  addEventListener('click', ({ timeStamp }) => (clicked = timeStamp), true)
  globalThis.firstScreen = new Promise((resolve) => {
    const check = () => {
      const line = document.querySelector('.review-line')
      if (line?.checkVisibility({ checkVisibilityCSS: true })) setTimeout(() => resolve(performance.now() - clicked))
      else requestAnimationFrame(check)
    }
    check()
  })
}

/** In the page: scrolls on at each frame, and returns how long the frames took. */
async function timeFrames(list, { frames, step }) {
  const times = []
  let last = await new Promise(requestAnimationFrame)
  while (times.length < frames) {
    list.scrollTop += step
    const now = await new Promise(requestAnimationFrame)
    times.push(now - last)
    last = now
  }
  return times
}

/** Counts the diffs that the page asks for, and times the engine's latest list. */
function watchTraffic(page) {
  const traffic = { reads: 0, listMs: 0 }
  let asked = 0
  page.on('websocket', (socket) => {
    socket.on('framesent', ({ payload }) => {
      if (payload.includes('"changes/read"')) traffic.reads++
      if (payload.includes('"changes/list"')) asked = performance.now()
    })
    socket.on('framereceived', ({ payload }) => {
      if (payload.includes('"renamedFrom"')) traffic.listMs = performance.now() - asked
    })
  })
  return traffic
}

async function measure(browser, files, lines) {
  const page = await browser.newPage({ viewport: config.use.viewport })
  const app = new App(new Served(page))
  const traffic = watchTraffic(page)
  try {
    // Each line is replaced, so it is in the diff twice.
    commitAll(app, app.folder('shop', manyFiles(files, lines / files / 2, 'old')))
    app.folder('shop', manyFiles(files, lines / files / 2, 'new'))
    await app.startInProject([])
    const changes = await openChanges(app)
    const times = []
    const listings = []
    for (let run = 0; run <= RUNS; run++) {
      await page.reload()
      await changes.getByText('No changes yet').waitFor()
      traffic.reads = 0
      await page.evaluate(timeFirstScreen)
      await chooseScope(app, 'Everything uncommitted')
      times.push(await page.evaluate(() => globalThis.firstScreen))
      listings.push(traffic.listMs)
    }
    const shown = { 'lines rendered': await changes.locator('.review-line').count(), 'files read': traffic.reads }
    const frames = await changes
      .getByLabel('Diff', { exact: true })
      .evaluate(timeFrames, { frames: FRAMES, step: PIXELS_A_FRAME })
    return {
      'first screen, first time (ms)': Math.round(times[0]),
      [`first screen, median of ${RUNS} more (ms)`]: quantile(times.slice(1), 0.5),
      'of which listing the files (ms)': quantile(listings.slice(1), 0.5),
      ...shown,
      'scrolling, median frame (ms)': quantile(frames, 0.5),
      'scrolling, 95th percentile (ms)': quantile(frames, 0.95),
    }
  } finally {
    await page.close()
    await app.dispose()
  }
}

const browser = await chromium.launch({ args: BROWSER_FLAGS, executablePath: findChromium() })
try {
  console.log(`Chromium ${browser.version()}`)
  console.log('500 files, 50,000 lines:', await measure(browser, 500, 50_000))
  console.log('1 file, 20,000 lines:', await measure(browser, 1, 20_000))
} finally {
  await browser.close()
}
