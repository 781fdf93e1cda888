import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { packagesAreCurrent } from './packages.js'
import { prepare } from './prepare.js'
import { root, run, runScript, stop } from './run.js'
import { programs } from './system.js'
import { tally } from './tally.js'

// Installing the packages anew removes a binary that was downloaded.
const downloaded = packagesAreCurrent(root) && existsSync(join(root, 'node_modules/electron/path.txt'))
const hasElectron = Boolean(process.env.WARRANT_ELECTRON) || downloaded
const needsXvfb = hasElectron && process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY

const forWindow = needsXvfb ? [programs.xvfb] : hasElectron ? [] : [programs.chromium]
const missing = await prepare([programs.curl, programs.lsof, programs.ps, ...forWindow])
if (missing.length > 0) stop(`The tests need ${missing.join(', ')}, which could not be installed.`)

for (const check of ['format:check', 'lint', 'typecheck', 'build']) {
  if (!runScript(check)) stop(`"npm run ${check}" failed, so no test was run.`)
}

const reports = mkdtempSync(join(tmpdir(), 'warrant-reports-'))
process.on('exit', () => rmSync(reports, { recursive: true }))

function runVitest() {
  const report = join(reports, 'vitest.json')
  return tally(report, run(['vitest', 'run', '--reporter=default', '--reporter=json', `--outputFile.json=${report}`]))
}

function runPlaywright() {
  const report = join(reports, 'playwright.json')
  const command = [...(needsXvfb ? ['xvfb-run', '--auto-servernum'] : []), 'playwright', 'test', '--reporter=list,json']
  return tally(report, run(command, { PLAYWRIGHT_JSON_OUTPUT_FILE: report }))
}

const unit = runVitest()
const endToEnd = unit.failed === 0 ? runPlaywright() : { passed: 0, failed: 0 }
const failed = unit.failed + endToEnd.failed
console.log(`\n${unit.passed + endToEnd.passed} passed, ${failed} failed`)
process.exitCode = failed === 0 ? 0 : 1
