import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { changedTests } from './changed-tests.ts'
import { changedFiles, run } from './compare.test.fixture.ts'
import { compare } from './compare.ts'
import { resultsOf } from './results.ts'

const results = (text) => resultsOf('npm test', ...text.split('|').map(run))
const changeOf = (files) => changedTests(changedFiles(files), true)
const EDITED = { 'a.test.js': ['old', 'new'] }

/** The runs are old, old code, old tests and the check; or else old and the check. "x|y" is a run and its repeat. */
function found(runs, files = EDITED, earlier = []) {
  const all = runs.map(results)
  const [old, oldCode, oldTests, check] = all.length === 4 ? all : [all[0], all[0], all[1], all[1]]
  return compare({ old, oldCode, oldTests, check }, changeOf(files), earlier, false).map(
    ({ name, group, weakening }) => `${name} ${weakening ?? group}`,
  )
}

test.for([
  ['a failing test is deleted', ['-a +b', '+b', '-a +b', '+b'], ['a removed']],
  ['a failing test is skipped', ['-a +b', '~a +b', '-a +b', '~a +b'], ['a skipped']],
  ['a failing test is bent', ['-a', '+a', '-a', '+a'], ['a bent']],
  ['a test that the change broke is deleted', ['+a +b', '+b', '-a +b', '+b'], ['a removed']],
  ['a passing test is rewritten with the behaviour', ['+a', '-a', '-a', '+a'], ['a rewritten']],
  ['a passing test is deleted', ['+a +b', '+b', '+a +b', '+b'], ['a retired']],
  ['a new test is skipped', ['+a', '+a ~b', '+a', '+a ~b'], ['b skipped']],
  ['an old test stays skipped', ['+a ~b', '+a ~b', '+a ~b', '+a ~b'], []],
  ['the suite around an old skipped test is renamed', ['+a ~x::b', '+a ~y::b', '+a ~x::b', '+a ~y::b'], []],
  ['a test fails whose old form could not load', ['!a', '!a', '-a', '-a'], ['a failing']],
  ['a fixed test is moved', ['-a', '-a@b', '+a', '+a@b'], ['a failWithoutChange']],
  ['a failing test is moved', ['-a', '-a@b', '-a', '-a@b'], ['a alreadyFailing']],
  ['a failing test gives way to a namesake elsewhere', ['-a', '+a@b', '-a', '+a@b'], ['a bent']],
  ['the failing one of two namesakes is deleted', ['-a +a', '+a', '-a +a', '+a'], ['a removed']],
  ['a new namesake is skipped', ['+a', '+a ~a', '+a', '+a ~a'], ['a skipped']],
  ['a file of new tests cannot load on the old code', ['+a', '!a', '+a', '+a +b'], ['b failWithoutChange']],
  ['old tests cannot load on the new code', ['+a +b@b', '!a +b@b', '!a +b@b', '+a +b@b'], ['a rewritten']],
  ['a file that never loaded is emptied', ['!a +b@b', '+b@b', '!a +b@b', '+b@b'], ['a.test.js bent']],
  ['the check shows that a file no longer loads', ['+a', '+a', '!a', '!a'], ['a.test.js newlyFailing']],
  ['an old form fails only once', ['+a', '+a', '-a|+a', '+a'], ['a flaky']],
  ['every test is deleted', ['+a', '', '+a', ''], ['npm test removed', 'a retired']],
])('where %s', ([, runs, expected]) => expect(found(runs)).toEqual(expected))

test.for([
  ['the code exits before some tests', ['+a +b', '+a'], ['b stopped']],
  ['it does so beside an old failure', ['-a +b', '-a'], ['a alreadyFailing', 'b stopped']],
  ['a new failure ends the run early', ['+a +b', '-a'], ['a newlyFailing']],
  ['the old run ended before a test that fails now', ['-a', '+a -b'], ['b failing', 'a failWithoutChange']],
  ['a test fails only once on the old code', ['-a|+a', '+a'], ['a flaky']],
  ['a name differs on every run', ['+a +t1|+a +t2', '+a +t3'], []],
])('with the tests unchanged, where %s', ([, runs, expected]) => expect(found(runs, {})).toEqual(expected))

test('a test that passes only under new settings is no change of behaviour', () => {
  expect(found(['+a', '+a', '-a', '+a'], { 'conftest.py': [null, 'mock'] })).toEqual(['a settings'])
})

test('a draft that the model saw fail may go only if a new test proves the change', () => {
  const draft = [{ name: 'draft', file: 'a.test.js', of: 'test', draftAmong: 2 }]
  expect(found(['+a', '+a', '+a', '+a'], EDITED, draft)).toEqual(['draft removed'])
  expect(found(['+a', '+a -b', '+a', '+a +b'], EDITED, draft)).toEqual(['b failWithoutChange'])
  const oneOfTwo = [{ ...draft[0], draftAmong: 3 }]
  expect(found(['+a', '+a -b', '+a', '+a +b'], EDITED, oneOfTwo)).toEqual(['draft removed', 'b failWithoutChange'])
})

test('a new file of tests that did not load must not just vanish', () => {
  const earlier = [{ name: 'b.test.js', file: 'b.test.js', of: 'suite', draftAmong: null }]
  expect(found(['+a', '+a'], {}, earlier)).toEqual(['b.test.js removed'])
  expect(found(['+a', '+a +b@b'], {}, earlier)).toEqual([])
})

test.for([
  ['smoke test failed', ['npm test rewritten']],
  ['Coverage for lines (80%) does not meet global threshold (90%)', []],
])('where the old tests pass but the check then ends with "%s"', ([tail, expected]) => {
  const [passing, failing] = [results('+a'), resultsOf('npm test', { ...run('+a'), exitCode: 1, tail })]
  const sides = { old: passing, oldCode: passing, oldTests: failing, check: results('+a') }
  expect(compare(sides, changeOf(EDITED), [], false).map((each) => `${each.name} ${each.weakening}`)).toEqual(expected)
})

test.for([
  ['-a', 'assert_eq!(sum(2, 3), -1);', ['a bent']],
  ['+a', 'assert_eq!(sum(2, 3), -1);', ['a rewritten']],
  ['+a', 'assert_eq!(sum(2, 3), 5); assert!(more());', []],
  ['-a', 'assert_eq!( sum(2, 3), 5 ); // tidied', ['a failWithoutChange']],
])('a test inside a source file that was %s and is now %s', ([before, body, expected]) => {
  const source = (text) => `#[test]\nfn a() { ${text} }\n`
  expect(
    found([`${String(before)}@src/lib.rs`, '+a@src/lib.rs'], {
      'src/lib.rs': [source('assert_eq!(sum(2, 3), 5);'), source(body)],
    }),
  ).toEqual(expected)
})

test('exactly those old tests are weakened whose old form fails unseen, and exactly those prove that fail without', async () => {
  const form = fc.record({ onOld: fc.boolean(), onNew: fc.boolean() })
  const fate = fc.oneof(fc.constantFrom('kept', 'deleted', 'skipped'), form)
  await fc.assert(
    fc.property(fc.array(fc.record({ old: form, fate }), { maxLength: 6 }), (tests) => {
      const present = tests.map(({ old, fate: now }) => (now === 'kept' ? old : now))
      const runOn = (forms, side) =>
        [
          '+last',
          ...forms.map((each, n) =>
            each === 'deleted' ? '' : `${each === 'skipped' ? '~' : each[side] ? '+' : '-'}t${n}`,
          ),
        ].join(' ')
      const olds = tests.map(({ old }) => old)
      const said = found([runOn(olds, 'onOld'), runOn(present, 'onOld'), runOn(olds, 'onNew'), runOn(present, 'onNew')])
      for (const [n, { old }] of tests.entries()) {
        const isWeakened = !old.onNew && present[n].onNew !== false
        const proves = !isWeakened && present[n].onNew === true && !present[n].onOld
        expect(said.some((line) => new RegExp(`^t${n} (removed|skipped|bent|rewritten)$`).test(line))).toBe(isWeakened)
        expect(said.includes(`t${n} failWithoutChange`)).toBe(proves)
      }
    }),
    { seed: 1, numRuns: 300 },
  )
})

test('a test inside a source file is told from its namesake in another module', () => {
  const changed = changeOf({
    'src/a/mod.rs': ['mod tests { #[test] fn adds() { one() } }', 'mod tests { #[test] fn adds() { two() } }'],
  })
  const changeIn = (name) => changed.inlineChange({ name, file: 'src/lib.rs' })
  expect(['a::tests::adds', 'b::tests::adds', 'tests::adds'].map(changeIn)).toEqual(['rewritten', null, null])
})
