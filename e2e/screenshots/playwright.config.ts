import { defineConfig } from '@playwright/test'
import suite from '../../playwright.config.ts'

export default defineConfig(suite, {
  testDir: '.',
  testMatch: 'readme.ts',
  globalSetup: '../fixture/announce.ts',
  outputDir: '../../test-results',
  timeout: 240_000,
  use: { drawn: true },
})
