import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { packagesAreCurrent } from './packages.js'
import { prepare } from './prepare.js'
import { root, run, start, stop } from './run.js'
import { installPrograms, programs } from './system.js'
import { tally } from './tally.js'

// Installing the packages anew removes a binary that was downloaded.
const downloaded = packagesAreCurrent(root) && existsSync(join(root, 'node_modules/electron/path.txt'))
const hasElectron = Boolean(process.env.WARRANT_ELECTRON) || downloaded
const needsXvfb = hasElectron && process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY

const forWindow = needsXvfb ? [programs.xvfb] : []
const missing = await prepare([programs.curl, programs.lsof, programs.ps, ...forWindow])
// The headless shell is the lighter, but not every system has it.
const lacksBrowser =
  !hasElectron && process.platform === 'linux' && installPrograms([programs.headlessShell]).length > 0
if (lacksBrowser) missing.push(...installPrograms([programs.chromium]))
if (missing.length > 0) stop(`The tests need ${missing.join(', ')}, which could not be installed.`)

const reports = mkdtempSync(join(tmpdir(), 'warrant-reports-'))
process.on('exit', () => rmSync(reports, { recursive: true }))

const checks = ['format:check', 'lint', 'typecheck', 'build'].map((name, n) => ({
  name,
  passed: start(['npm', 'run', '--silent', name], {}, join(reports, `check-${n}.log`)),
}))
const failing = []
for (const { name, passed } of checks) if (!(await passed())) failing.push(`"npm run ${name}"`)
if (failing.length > 0) stop(`${failing.join(' and ')} failed, so no test was run.`)

const [unitReport, windowReport] = [join(reports, 'vitest.json'), join(reports, 'playwright.json')]
// Side by side, since each of them often leaves a core idle.
const playwright = start(
  [...(needsXvfb ? ['xvfb-run', '--auto-servernum'] : []), 'playwright', 'test', '--reporter=list,json'],
  { PLAYWRIGHT_JSON_OUTPUT_FILE: windowReport },
  join(reports, 'playwright.log'),
)
const unit = tally(
  unitReport,
  run(['vitest', 'run', '--reporter=default', '--reporter=json', `--outputFile.json=${unitReport}`]),
)
const endToEnd = tally(windowReport, await playwright())
const failed = unit.failed + endToEnd.failed
console.log(`\n${unit.passed + endToEnd.passed} passed, ${failed} failed`)
process.exitCode = failed === 0 ? 0 : 1
