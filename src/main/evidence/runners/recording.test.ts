import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { project } from '../../../../test/runners/project.ts'
import { samples } from '../../../../test/runners/samples.ts'
import { MAX_REPORT_BYTES } from './report-files.ts'

const recordings = import.meta.glob('../../../../test/runners/recorded/*.json', { eager: true, import: 'default' })
const recorded = (name: string) => recordings[`../../../../test/runners/recorded/${name}.json`]
const mapValues = (files, change) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [name, change(text)]))
function replay(name: string, change = (text: string) => text) {
  const { root, replay } = project()
  const { output, written, kept } = recorded(name)
  const here = (text: string) => change(text.replaceAll('/project', root))
  return replay(here(output), mapValues(written, here), mapValues(kept, here))
}
const resultLog = (...entries) => [...entries, { end: true }].map((entry) => `${JSON.stringify(entry)}\n`).join('')
const passing = { name: 'adds', file: 'a.js', status: 'passed', message: '' }
const suite = (cases: string) => `<?xml version="1.0"?>\n<testsuite name="all">${cases}</testsuite>`
const ONE = suite('<testcase classname="Sum" name="adds"/>')

describe.for(Object.entries(samples))('what %s really wrote', ([name, { runner, results, messages }]) => {
  test('gives a result for each test', async () => {
    const report = await replay(name)
    expect(report).toMatchObject({ runners: [runner], problem: null, results: results.toSorted() })
    for (const [part, text] of Object.entries(messages)) expect(report.message(part)).toContain(text)
  })

  test('is a problem when it is cut off', async () => {
    const cut = (text: string) => text.slice(0, name === 'cargo' ? text.indexOf('test result') : text.length / 2)
    expect(await replay(name, cut)).toMatchObject({
      runners: [runner],
      problem: expect.stringMatching(/ended|cut off/),
    })
  })
})

describe('a report', () => {
  test('that is garbled keeps the results before the fault', async () => {
    const report = await project().replay('', {}, { 'jest.1': resultLog(passing, { name: 5 }) })
    expect(report).toMatchObject({ results: ['passed a.js: adds'], problem: 'The report of Jest is garbled.' })
  })

  test.for([
    ['a link', (file: string) => fs.symlinkSync('../options', file), 'link'],
    ['a FIFO', (file: string) => execFileSync('mkfifo', [file]), 'not a regular file'],
    [
      'too large',
      (file: string) => (fs.writeFileSync(file, ''), fs.truncateSync(file, MAX_REPORT_BYTES + 1)),
      '128 MB',
    ],
  ])('that is %s is not read', async ([, make, cause]) => {
    const { start, reports, scratch } = project()
    const recording = await start()
    make(path.join(reports(), 'jest.1'))
    expect(await recording.read()).toEqual({ runners: ['Jest'], tests: [], problem: expect.stringContaining(cause) })
    expect(fs.readdirSync(scratch)).toEqual([])
  })

  test("loses escape codes, the middle of a long message and the project's place", async () => {
    const { root, replay } = project()
    const message = `\u001b[31mfirst${'x'.repeat(9000)}last`
    const failed = { name: `reads ${root}/data`, file: `${root}/a.js`, status: 'failed', message }
    const { tests } = await replay('', {}, { 'mocha.1': resultLog(failed, { broken: 'a.js', message: 'hook' }) })
    expect(tests).toEqual([
      { ...failed, name: 'reads data', file: 'a.js', message: expect.stringMatching(/^firstx+\n…\nx+last$/) },
    ])
    expect(tests[0].message.length).toBeLessThanOrEqual(4096)
  })

  test("keeps the project's own lines of a stack", async () => {
    const own = 'Error: 1 is not 2\n    at adds (a.js:3:9)'
    const foreign = ['run (/p/node_modules/jest/run.js:1:1)', 'new Promise (<anonymous>)', 'node:internal/timers:5:1']
    const failed = { ...passing, status: 'failed', message: [own, ...foreign].join('\n    at ') }
    expect((await project().replay('', {}, { 'jest.1': resultLog(failed) })).tests[0].message).toBe(own)
  })

  test('is not joined by the TAP, JUnit XML or Cargo output that its tests produced', async () => {
    const output = recorded('tape').output + recorded('cargo').output
    const report = await project().replay(output, { 'junit.xml': ONE }, { 'jest.1': resultLog(passing) })
    expect(report).toMatchObject({ runners: ['Jest'], results: ['passed a.js: adds'] })
  })

  test('of Go tells a package that did not build from one with a failing test', async () => {
    const events = [
      { ImportPath: 'calc/a [calc/a.test]', Action: 'build-output', Output: 'undefined: absent\n' },
      { Action: 'fail', Package: 'calc/a', FailedBuild: 'calc/a [calc/a.test]' },
    ]
    const lines = [
      'module calc .',
      ...events.map((event) => JSON.stringify(event)),
      'FAIL\tcalc/b [build failed]',
      'exit 1',
    ]
    const report = await project().replay('', {}, { 'go.1': lines.join('\n') })
    expect(report).toMatchObject({ results: ['broken a', 'broken b'], problem: null })
    expect(report.message('broken a')).toBe('undefined: absent')
  })
})

describe('JUnit XML', () => {
  test('counts only if this run wrote it, outside node_modules and through no link', async () => {
    const { root, scratch, replay } = project({ 'old.xml': ONE })
    fs.symlinkSync('new.txt', path.join(root, 'link.xml'))
    const written = {
      'new.txt': ONE,
      'node_modules/junit.xml': ONE,
      'coverage.xml': '<coverage><testsuite/></coverage>',
    }
    expect(await replay('', written)).toMatchObject({ runners: [], problem: null })
    expect(fs.readdirSync(scratch)).toEqual([])
  })

  test('is found in a large project where it is usual, or where the output says', async () => {
    const { replay } = project(Object.fromEntries(Array.from({ length: 80 }, (_, n) => [`a${n}/file`, ''])))
    const report = await replay('Wrote z/y/x.xml\n', { 'test-results/unit/junit.xml': ONE, 'z/y/x.xml': ONE })
    expect(report.results).toEqual(['passed null: Sum > adds', 'passed null: Sum > adds'])
  })

  test('is read from the folder that took the writes, for each module', async () => {
    const { root, start, write } = project()
    const recording = await start({ root: '/project', cwd: '/project' })
    for (const module of ['a', 'libs/b']) write(`${module}/build/test-results/test/TEST-Sum.xml`, ONE)
    recording.hear(`> Task :a:test\n> Task :c:test UP-TO-DATE\nBUILD SUCCESSFUL in 1s\n${root}`)
    const { runners, tests, problem } = await recording.read()
    expect([runners, tests.map(({ file }) => file)]).toEqual([['Gradle'], ['a', 'libs/b']])
    expect(problem).toContain('up to date')
  })

  test('keeps names as text, and gives a retried test its last result', async () => {
    const cases = `<testcase name="a &lt;b&gt;&#10;c" file="a.rb"><error message="no"><![CDATA[at <here>]]></error></testcase>
      <testcase name="again"><flakyFailure message="once"/><system-out>&lt;failure/></system-out></testcase>`
    const report = await project().replay('', { 'junit.xml': suite(cases) })
    expect(report.results).toEqual(['failed a.rb: all > a <b>\nc', 'passed null: all > again'])
    expect(report.message('failed')).toBe('no\nat <here>')
  })

  test('with an element left open is garbled', async () => {
    const report = await project().replay('', { 'junit.xml': suite('<testcase name="a"><failure></testcase>') })
    expect(report).toMatchObject({ results: [], problem: 'The test report junit.xml is cut off or garbled.' })
  })
})

describe('TAP', () => {
  const read = (...lines: string[]) => project().replay(lines.join('\n'))

  test.for(['ok', '1..2', 'ok\n1..1', '1..2\nok\nok', 'ok 1 file copied', 'ok 200\n1..1'])(
    'is not %j',
    async (text) => {
      expect((await read(text)).runners).toEqual([])
    },
  )

  test('needs no version line, with its plan first or last', async () => {
    const report = await read('1..2', 'ok 1 a \\# b', 'not ok 2 c', '# why', 'noise', 'not ok 1 - d # TODO', '1..1')
    expect(report).toMatchObject({
      results: ['failed null: c', 'passed null: a # b', 'skipped null: d'],
      problem: null,
    })
    expect(report.message('failed')).toBe('why')
  })

  test('counts subtests and not the point that closes them', async () => {
    const inner = ['    ok 1 - adds', '    not ok 2 - rounds', '    1..2']
    const report = await read('TAP version 14', '# Subtest: sum', ...inner, 'not ok 1 - sum', 'ok 2 - alone', '1..2')
    expect(report.results).toEqual(['failed null: sum > rounds', 'passed null: alone', 'passed null: sum > adds'])
  })

  test('that bails out is a failure and a problem', async () => {
    const report = await read('1..2', 'ok 1 a', 'Bail out! no database')
    expect(report).toMatchObject({
      results: ['broken null', 'passed null: a'],
      problem: expect.stringContaining('ended'),
    })
  })
})

test('watch mode is noticed in a whole line, not in a quotation', async () => {
  const recording = await project().start()
  recording.hear('✓ prints "PASS  Waiting for file changes..."\n\u001b[32m PASS \u001b[0m Waiting for ')
  expect(recording.isWatching()).toBe(false)
  recording.hear('file changes...\n')
  expect(recording.isWatching()).toBe(true)
})

test("the environment keeps the user's settings, names the folder as the command sees it, and feigns no program", async () => {
  const recording = await project().start({ scratchAs: '/seen' })
  const env = { PATH: '/absent', NODE_OPTIONS: '--a', PYTEST_ADDOPTS: '-x', PYTHONPATH: '/lib', GOFLAGS: '-race' }
  expect(recording.environment(env)).toEqual({
    ...env,
    NODE_OPTIONS: expect.stringMatching(/^--a --require "\/seen\//),
    PYTEST_ADDOPTS: expect.stringMatching(/^-x /),
    PYTHONPATH: expect.stringMatching(/^\/seen\/.*:\/lib$/),
  })
})
