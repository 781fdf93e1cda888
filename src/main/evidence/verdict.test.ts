import { expect, test } from 'vitest'
import { changedTests } from './changed-tests.ts'
import { changedFiles, run } from './compare.test.fixture.ts'
import { runComparisons } from './comparisons.ts'
import { findingsOf, noFindings } from './findings.ts'
import { changeFor } from './sides.ts'
import { entryOf, testsIn, verdictOf, withMarks } from './verdict.ts'

const CODE = { 'sum.js': ['old', 'new'] }

/** What a check finds if each side has these runs, in the words of `run`. "x|y" is a run and its repeat. */
async function findingsFrom(runs, { files = CODE, ...inspected } = {}) {
  const runSide = (side, again) => run(runs[side].split('|').at(again ? -1 : 0))
  const check = { command: 'npm test', folder: '', kind: 'test', required: false, existed: true }
  const inspection = { watches: false, idle: false, stopsEarly: false, scripts: [], ...inspected }
  const ran = { check, inspection, run: { ...runSide('check', false), counted: !inspection.idle } }
  const subject = {
    ...ran,
    changed: changedTests(changeFor(ran, changedFiles(files), ['']), true),
    earlier: [],
    lost: [],
  }
  return { ...noFindings('thread'), checks: [findingsOf(subject, await runComparisons(subject, true, runSide))] }
}

function judged(findings) {
  const { verdict, reason } = verdictOf(findings)
  return [verdict, reason, ...testsIn(findings.checks).map(({ name, group }) => `${name} ${group}`)]
}

test('a test that changes its mind is named as flaky, and not blamed on the change', async () => {
  expect(judged(await findingsFrom({ check: '+a -b|+a +b', old: '+a +b' }))).toEqual([
    'verified',
    '2 tests pass.',
    'b flaky',
  ])
})

test('a script that runs nothing verifies nothing', async () => {
  expect(judged(await findingsFrom({ check: '' }, { files: {}, idle: true }))).toEqual(['unverified', 'No test ran.'])
})

test('a file that the runner takes for a test is one', async () => {
  const runs = { check: '+holds@src/rules.mjs', old: '-holds@src/rules.mjs', control: '+holds@src/rules.mjs' }
  const findings = await findingsFrom(runs, { files: { 'src/rules.mjs': ['old', 'new'] } })
  expect(judged(findings)).toEqual(['unverified', expect.stringContaining('changed to pass'), 'holds weakened'])
})

test.for([
  [false, 'verified', '1 known failure aside'],
  [true, 'unverified', 'keeps the rest'],
])('a known failure does not vouch for steps behind it (there are some: %s)', async ([stopsEarly, verdict, reason]) => {
  const findings = await findingsFrom({ check: '-a +b', old: '-a +b' }, { stopsEarly })
  const known = testsIn(findings.checks).map(({ mark }) => ({ id: mark }))
  const store = { knownFailures: { of: () => known }, checkMemory: { of: () => ({ accepted: [] }) } }
  expect(judged(withMarks(findings, store, {}))).toEqual([verdict, expect.stringContaining(reason), 'a known'])
})

test.for([
  'make: *** [Makefile:4: lint] Error 1',
  'npm error Lifecycle script `lint` failed with error:\nnpm error code 1',
  ' ELIFECYCLE  Command failed with exit code 1.',
])('a whole check is told by its own last line, not by %j', (signOff) => {
  const message = `a.js\n1 problem\n\n${signOff}\n`
  expect(entryOf({ id: 'a', name: 'lint', file: null, of: 'check', message }).message).toBe('1 problem')
})
