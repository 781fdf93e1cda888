import { existsSync, readFileSync } from 'node:fs'

/** @typedef {{ passed: number, failed: number }} Tally */

/**
 * Counts the tests in a JSON report of Vitest's or Playwright's. A runner that fails outside any test,
 * as when a file does not load, counts as one failure.
 * @param {string} reportFile
 * @param {boolean} succeeded
 * @returns {Tally}
 */
export function tally(reportFile, succeeded) {
  if (!existsSync(reportFile)) return { passed: 0, failed: 1 }
  const { stats, numPassedTests, numFailedTests } = JSON.parse(readFileSync(reportFile, 'utf8'))
  const [passed, failed] = stats ? [stats.expected + stats.flaky, stats.unexpected] : [numPassedTests, numFailedTests]
  return { passed, failed: Math.max(failed, succeeded ? 0 : 1) }
}
