import { expect, test } from 'vitest'
import { project } from '../../../../test/runners/project.ts'

const HEAD = "const { test } = require('node:test')\n"
const ADDS = { 'a.test.js': `${HEAD}test('adds', () => {})` }

test('the reporter that the command names still prints, its report is not counted again, and coverage lists only the project', async () => {
  const reporters = '--test-reporter=tap --test-reporter-destination=stdout'
  const junit = '--test-reporter=junit --test-reporter-destination=junit.xml'
  const run = await project(ADDS).run(
    `node --test --test-reporter=spec --experimental-test-coverage && node --test ${reporters} ${junit}`,
  )
  expect(run).toMatchObject({ code: 0, runners: ['node:test'], problem: null })
  expect(run.results).toEqual(['passed a.test.js: adds', 'passed a.test.js: adds'])
  expect(run.output).toMatch(/✔ adds[^]*all files[^]*ok 1 - adds/)
  expect(run.output).not.toContain('.cjs')
})

test('a plain script is a test, but a file that left before its tests is none', async () => {
  const run = await project({
    'plain.test.js': "require('node:assert').ok(true)",
    'wrong.test.js': "require('node:assert').ok(false, 'wrong sum')",
    'early.test.js': `process.exit(0)\n${HEAD}test('adds', () => {})`,
    'load.test.js': `${HEAD}require('./absent.js')`,
  }).run('node --test')
  expect(run.results).toEqual([
    'broken load.test.js',
    'failed wrong.test.js: wrong.test.js',
    'passed plain.test.js: plain.test.js',
  ])
  expect(run.message('wrong')).toContain('wrong sum')
  expect(run.message('broken')).toContain('absent.js')
})

test.for(['node --test', 'node a.test.js'])('%s is cut off when a test ends the process', async (command) => {
  const run = await project({ 'a.test.js': `${HEAD}test('leaves', () => process.exit(0))` }).run(command)
  expect(run).toMatchObject({ code: 0, runners: ['node:test'], results: [] })
  expect(run.problem).toBe('node:test ended before it had reported all its tests.')
})

test("tests see the user's own environment, and a runner that they start is not recorded", async () => {
  const own = { NODE_OPTIONS: '--no-warnings', PYTHONPATH: '/lib', PYTEST_ADDOPTS: '-x' }
  const { run, env, write } = project({ 'inner.js': `${HEAD}test('inner', () => {})` }, own)
  write(
    'a.test.js',
    `${HEAD}test('outer', () => {
      for (const [name, value] of Object.entries(${JSON.stringify(env)})) require('node:assert').equal(process.env[name], value)
      require('node:child_process').execSync('NODE_TEST_CONTEXT= node --test-reporter=tap inner.js', { stdio: 'inherit' })
    })`,
  )
  expect(await run('node --test')).toMatchObject({ code: 0, results: ['passed a.test.js: outer'] })
})

test('a command may replace NODE_OPTIONS and change folder, and a test belongs to the file that was run', async () => {
  const run = await project({
    'pkg/shared.js': `${HEAD}test('outer', async (t) => { await t.test('inner', () => {}) })\ntest.todo('later')`,
    'pkg/a.test.js': "require('./shared.js')",
  }).run('cd pkg && NODE_OPTIONS=--no-warnings node --test')
  expect(run.results).toEqual([
    'passed pkg/a.test.js: outer',
    'passed pkg/a.test.js: outer > inner',
    'skipped pkg/a.test.js: later',
  ])
})

test('no test files is a runner without tests, and another program is no runner', async () => {
  const { run } = project()
  expect(await run('node --test')).toMatchObject({ runners: ['node:test'], tests: [], problem: null })
  expect(await run('node -p 1+1')).toMatchObject({ runners: [], code: 0, output: '2\n' })
})

test('a test that a hook kept from running fails with the error of the hook', async () => {
  const body = "test.describe('store', () => { test.before(() => { throw new Error('no database') }); test('opens') })"
  const run = await project({ 'a.test.js': HEAD + body }).run('node a.test.js')
  expect(run.results).toEqual(['failed a.test.js: store > opens'])
  expect(run.message('opens')).toContain('no database')
})

test('a filter may leave out the first test', async () => {
  const { run } = project({ 'a.test.js': `${HEAD}test('other', () => {})\ntest('adds', () => {})` })
  const { results, problem } = await run('node --test --test-name-pattern=adds')
  expect(results).toContain('passed a.test.js: adds')
  expect(problem).toBeNull()
})

test('watch mode is noticed', async () => {
  expect(await project(ADDS).run('node --test --watch')).toMatchObject({ watching: true })
})
