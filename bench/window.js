// The window in Chromium: with much stored, under load, and at rest. Usage: npm run bench:window -- [SHARE [PART...]]
import { chromium } from '@playwright/test'
import { findChromium } from '../e2e/fixture/binaries.ts'
import { BROWSER_FLAGS } from '../playwright.config.ts'
import { sizeArgument } from './load/figures.js'
import { idle, printing, streaming, terminal } from './window-busy.js'
import { stored } from './window-stored.js'

const parts = {
  stored: ['Much is stored', stored],
  streaming: ['32 threads stream and run commands', streaming],
  printing: ['A command prints much', printing],
  terminal: ['`yes` runs in the terminal', terminal],
  idle: ['Nothing happens', idle],
}

const usage = `node bench/window.js [SHARE OF THE FULL SIZE [${Object.keys(parts).join('|')}]...]`
const share = sizeArgument(1, usage)
const chosen = process.argv.length > 3 ? process.argv.slice(3) : Object.keys(parts)
if (!chosen.every((name) => Object.hasOwn(parts, name))) throw new Error(`Usage: ${usage}`)

const browser = await chromium.launch({ args: BROWSER_FLAGS, executablePath: findChromium() })
try {
  console.log(`Chromium ${browser.version()}`)
  for (const [title, measure] of chosen.map((name) => parts[name])) {
    console.log(title)
    await measure(browser, share)
  }
} finally {
  await browser.close()
}
