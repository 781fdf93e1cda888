import { defineConfig } from '@playwright/test'
import { electronPath, findChromium } from './e2e/fixture/binaries.ts'

/** The benchmarks start the browser with these alone. */
export const BROWSER_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-sync',
  '--no-pings',
  // Without a graphics card, emulating one costs more than drawing without.
  '--disable-gpu',
  '--disable-software-rasterizer',
]

/** A page lives for seconds: too short for optimised code to pay, while its bytecode can serve the next journey. */
const SHORT_LIVED_PAGES = [
  '--js-flags=--max-opt=1 --no-flush-bytecode --single-threaded-gc --initial-old-space-size=256',
  '--process-per-site',
  '--in-process-gpu',
]

export default defineConfig({
  testDir: 'e2e',
  globalSetup: './e2e/fixture/announce.ts',
  fullyParallel: true,
  forbidOnly: Boolean(process.env['CI']),
  // Desktop windows on one display would take the focus from each other.
  workers: electronPath ? 1 : 2,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: 'list',
  use: {
    actionTimeout: 60_000,
    // Playwright empties the page and its storage between journeys, and keeps its process.
    reuseContext: true,
    viewport: { width: 1440, height: 880 },
    // The headless shell gives a page no clipboard by itself.
    permissions: ['clipboard-read', 'clipboard-write'],
    contextOptions: { reducedMotion: 'reduce' },
    launchOptions: {
      executablePath: electronPath ? undefined : findChromium(),
      args: [...BROWSER_FLAGS, ...SHORT_LIVED_PAGES],
    },
  },
})
