import { describe, expect, test } from 'vitest'
import { project } from './project.ts'
import { goTests, samples } from './samples.ts'
import { has, linkPackages } from './tools.ts'

const CUT = expect.stringContaining('ended before')
const PASSES = "it('adds', () => {})"
const ADDS = ['passed test/a.test.js: adds']
const js = (text: string, more = {}) => ({ 'package.json': '{}', 'test/a.test.js': text, ...more })
const py = (text: string, more = {}) => ({ 'test_a.py': text, ...more })
const unit = (body: string, head = '') => py(`import os, unittest\n${head}\nclass A(unittest.TestCase):\n    ${body}\n`)
const go = (body: string, head = '') => ({
  'go.mod': 'module calc\n\ngo 1.20\n',
  'a_test.go': goTests('calc', `${head}\n${body}`),
})
const rust = (text: string) => ({ 'Cargo.toml': samples.cargo.files['sum/Cargo.toml'], 'src/lib.rs': text })
const INNER = { 'inner.cjs': "require('node:test').test('inner', () => {})" }
const nested = js(
  `it('adds', async () => { (await import('node:child_process')).execSync('node --test inner.cjs', { stdio: 'inherit' }) })`,
  INNER,
)
const hangs = js(
  "it('hangs', async () => { (await import('node:fs')).writeSync(2, 'KILL ME\\n'); await new Promise((end) => setTimeout(end, 1e6)) })",
)
const retried = (how: string) =>
  js(`let runs = 0\n${how.replace('BODY', "{ if (runs++ === 0) throw new Error('once') }")}`)

/** A sentence, a command, the project, and what the run must match. Unless it says otherwise, there is no problem. */
const cases = {
  vitest: [
    [
      'does not watch unasked, and its own reporters are kept',
      'vitest --globals',
      js(PASSES, {
        'vitest.config.mjs': "export default { test: { reporters: ['tap', ['junit', { outputFile: 'junit.xml' }]] } }",
      }),
      { results: ADDS, output: expect.stringContaining('TAP version') },
    ],
    [
      'is read with only a reporter of the project',
      'vitest run --globals --reporter ./own.mjs',
      js(PASSES, { 'own.mjs': "export default class { onInit() { console.log('own') } }" }),
      { results: ADDS, output: expect.stringContaining('own') },
    ],
    ['may find no tests', 'vitest run', {}, { runners: ['Vitest'], results: [], code: 1 }],
    ['may print its version', 'vitest --version', {}, { runners: [], code: 0 }],
    ['is noticed in watch mode', 'vitest --globals --watch', js(PASSES), { watching: true, results: ADDS }],
    [
      'gives a retried test its last result',
      'vitest run --globals --retry 1',
      retried("it('adds', () => BODY)"),
      { results: ADDS },
    ],
    [
      'skips what is expected to fail or left out',
      'vitest run --globals',
      js("it.only.fails('known', () => { throw 1 }); it('other', () => {}); it.todo('later')"),
      { results: ['known', 'later', 'other'].map((name) => `skipped test/a.test.js: ${name}`) },
    ],
    [
      'reports an error outside any test',
      'vitest run --globals',
      js("it('adds', async () => { Promise.reject(new Error('stray')); await new Promise((end) => setTimeout(end)) })"),
      { results: ['broken test/a.test.js', ...ADDS], code: 1 },
    ],
    ['leaves a nested runner alone', 'vitest run --globals', nested, { results: ADDS }],
    ['is cut off by a kill', 'vitest run --globals', hangs, { runners: ['Vitest'], problem: CUT }],
    ['is cut off by a broken configuration', 'vitest run', { 'vitest.config.mjs': 'throw 1' }, { problem: CUT }],
  ],
  jest: [
    [
      'keeps its own reporters',
      'jest',
      js(PASSES, {
        'jest.config.js': "module.exports = { reporters: ['./own.js'] }",
        'own.js': "module.exports = class { onRunComplete() { console.log('own') } }",
      }),
      { results: ADDS, output: 'own\n' },
    ],
    [
      'is read in workers, where a script replaces NODE_OPTIONS',
      'npm test',
      js(PASSES, {
        'test/b.test.js': PASSES,
        'package.json': '{ "scripts": { "test": "NODE_OPTIONS=--experimental-vm-modules jest -w 2 --no-cache" } }',
      }),
      { results: [...ADDS, 'passed test/b.test.js: adds'] },
    ],
    ['may find no tests', 'jest', { 'package.json': '{}' }, { runners: ['Jest'], results: [], code: 1 }],
    ['may list its tests', 'jest --listTests', js(PASSES), { runners: [], code: 0 }],
    [
      'is noticed in watch mode',
      'jest --watchAll',
      js(PASSES),
      { watching: true, problem: expect.toBeOneOf([null, CUT]) },
    ],
    [
      'gives a retried test its last result',
      'jest',
      retried("jest.retryTimes(1); it('adds', () => BODY)"),
      { results: ADDS },
    ],
    [
      'reports a failing hook',
      'jest',
      js(`${PASSES}; afterAll(() => { throw new Error('no') })`),
      { results: ['broken test/a.test.js', ...ADDS] },
    ],
    [
      'leaves a nested runner alone',
      'jest',
      js("it('adds', () => { require('child_process').execSync('node --test inner.cjs') })", INNER),
      { results: ADDS },
    ],
    [
      'is cut off when a test ends the process',
      'jest',
      js("it('leaves', () => process.exit(0))"),
      { runners: ['Jest'], problem: CUT },
    ],
  ],
  'react-scripts': [
    [
      'does not watch',
      'react-scripts test',
      { 'package.json': '{}', 'src/a.test.js': PASSES },
      { results: ['passed src/a.test.js: adds'], watching: false, code: 0 },
    ],
  ],
  mocha: [
    [
      'keeps its reporter, also when it starts another Node',
      'mocha --expose-gc -R tap',
      js(PASSES),
      { results: ADDS, output: expect.stringContaining('ok 1 adds') },
    ],
    [
      'is read in parallel',
      'mocha --parallel --jobs 2',
      js(PASSES, { 'test/b.test.js': "it('fails', () => { throw new Error('no') }); it('waits')" }),
      { results: ['failed test/b.test.js: fails', ...ADDS, 'skipped test/b.test.js: waits'] },
    ],
    ['may find no tests', 'mocha', {}, { runners: ['Mocha'], results: [], code: 1 }],
    [
      'reports a file that does not load',
      'mocha',
      js('throw new Error()'),
      { results: ['broken test/a.test.js'], code: 1 },
    ],
    [
      'is noticed in watch mode',
      'mocha --watch',
      js(PASSES),
      { watching: true, problem: expect.toBeOneOf([null, CUT]) },
    ],
    ['gives a retried test its last result', 'mocha --retries 1', retried("it('adds', () => BODY)"), { results: ADDS }],
    ['leaves a nested runner alone', 'mocha', nested, { results: ADDS }],
    [
      'is cut off when a test ends the process',
      'mocha',
      js(`${PASSES}; it('leaves', () => process.exit(0))`),
      { results: ADDS, problem: CUT, code: 0 },
    ],
    ['is cut off when a file ends the process', 'mocha', js('process.exit(0)'), { problem: CUT, code: 0 }],
  ],
  coverage: [
    [
      'lists only the project',
      'coverage run -m unittest && coverage report',
      unit('def test_a(self): import csv'),
      { results: ['passed test_a.py: A.test_a'], output: expect.stringMatching(/-\ntest_a\.py .*\n-/) },
    ],
  ],
  c8: [['wraps Mocha', 'c8 mocha', js(PASSES), { results: ADDS, output: expect.stringContaining('% Stmts') }]],
  tsx: [
    [
      'runs node:test',
      'tsx --test a.test.ts',
      { 'a.test.ts': "import { it } from 'node:test'\nit('adds', (): void => {})" },
      { results: ['passed a.test.ts: adds'] },
    ],
  ],
  pnpm: [
    [
      'runs several runners at once',
      'pnpm -r --parallel test',
      {
        'package.json': '{}',
        'pnpm-workspace.yaml': 'packages: [a, b]',
        ...Object.fromEntries(
          ['a', 'b'].flatMap((name) => [
            [`${name}/package.json`, `{ "name": "${name}", "scripts": { "test": "node --test" } }`],
            [`${name}/x.test.js`, INNER['inner.cjs']],
          ]),
        ),
      },
      { results: ['passed a/x.test.js: inner', 'passed b/x.test.js: inner'] },
    ],
  ],
  pytest: [
    [
      'gives the same names where the command replaces PYTHONPATH',
      `PYTHONPATH=. ${samples.pytest.command}`,
      samples.pytest.files,
      { results: samples.pytest.results },
    ],
    [
      'says so when such runs overwrite each other',
      'export PYTHONPATH=.; pytest -q; pytest -q',
      py('def test_a(): pass'),
      { problem: expect.stringContaining('several times') },
    ],
    [
      'keeps the JUnit file of the project, and counts once',
      'python -m pytest && ls junit.xml',
      py('def test_a(): pass', { 'pytest.ini': '[pytest]\naddopts = --junitxml=junit.xml\nfilterwarnings = error' }),
      { results: ['passed test_a.py: test_a'], code: 0 },
    ],
    [
      'counts unittest classes once',
      'pytest',
      unit('def test_a(self): pass'),
      { runners: ['pytest'], results: ['passed test_a.py: A::test_a'] },
    ],
    ['may find no tests', 'pytest', {}, { runners: ['pytest'], results: [], code: 5 }],
    [
      'may print its help or only collect',
      'pytest --help >/dev/null && pytest --version && pytest --co',
      py('def test_a(): pass'),
      { runners: [], code: 0 },
    ],
    ['reports a file that does not load', 'pytest', py('import absent'), { results: ['broken test_a.py'], code: 2 }],
    [
      'reports a conftest that does not load',
      'pytest',
      { 'conftest.py': 'import absent' },
      { results: ['broken null'], code: 4 },
    ],
    [
      'leaves nested runners alone',
      'pytest -s',
      py(
        "import os, pytest\ndef test_a():\n    assert 'PYTHONPATH' not in os.environ\n    assert os.system('pytest inner.py') == pytest.main(['inner.py']) == 0",
        { 'inner.py': 'def test_inner(): pass' },
      ),
      { results: ['passed test_a.py: test_a'] },
    ],
    [
      'is cut off by os._exit',
      'pytest',
      py('import os\ndef test_a(): pass\ndef test_b(): os._exit(0)'),
      { results: ['passed test_a.py: test_a'], problem: CUT, code: 0 },
    ],
    [
      'is cut off by pytest.exit',
      'pytest',
      py('import pytest\ndef test_a(): pytest.exit("enough", 0)'),
      { problem: CUT, code: 0 },
    ],
  ],
  python3: [
    [
      'is read from a file that calls unittest.main',
      'python3 -W error test_a.py',
      unit('def test_a(self): pass\nunittest.main()'),
      { results: ['passed test_a.py: A.test_a'], code: 0 },
    ],
    [
      'still runs the sitecustomize of the project',
      'PYTHONPATH=$PYTHONPATH:lib python3 -m unittest',
      { ...unit('def test_a(self): os.environ["OWN"]'), 'lib/sitecustomize.py': 'import os\nos.environ["OWN"] = "1"' },
      { results: ['passed test_a.py: A.test_a'] },
    ],
    [
      'is read where the command replaces PYTHONPATH',
      'PYTHONPATH=lib python3 -m unittest',
      { ...unit('def test_a(self): import own'), 'lib/own.py': '' },
      { results: ['passed test_a.py: A.test_a'] },
    ],
    ['may find no tests', 'python3 -m unittest', {}, { runners: ['unittest'], results: [] }],
    [
      'is no runner for importing unittest',
      'python3 -c "import unittest.mock"',
      {},
      { runners: [], code: 0, output: '' },
    ],
    [
      'is cut off by an exit on import',
      'python3 -m unittest',
      unit('def test_a(self): pass', 'os._exit(0)'),
      { problem: CUT, code: 0 },
    ],
  ],
  go: [
    [
      'is read from its cache, in another folder',
      'mkdir pkg && mv *.* pkg && go -C pkg test . && cd pkg && go test .',
      go('func TestA(t *testing.T) {}'),
      {
        results: ['passed pkg: TestA', 'passed pkg: TestA'],
        output: expect.stringMatching(/^ok .*\nok .*\(cached\)\n$/),
      },
    ],
    [
      'keeps -v and GOFLAGS',
      'GOFLAGS=-count=2 go test -v',
      go('func TestA(t *testing.T) {}'),
      { results: ['passed .: TestA', 'passed .: TestA'], output: expect.stringContaining('=== RUN   TestA\n--- PASS') },
    ],
    [
      'keeps -json',
      'go test -json',
      go('func TestA(t *testing.T) {}'),
      { results: ['passed .: TestA'], output: expect.stringContaining('"Action":"pass"') },
    ],
    ['is no runner for go vet', 'go vet', go('func TestA(t *testing.T) {}'), { runners: [], code: 0 }],
    [
      'blames a panic on its test',
      'go test',
      go('func TestA(t *testing.T) { panic("boom") }'),
      {
        tests: [{ name: 'TestA', status: 'failed', message: expect.stringContaining('panic: boom') }],
        code: 1,
        output: expect.stringMatching(/^--- FAIL: TestA.*\npanic: boom/),
      },
    ],
    [
      'blames a timeout on its test',
      'go test -timeout 100ms',
      go('func TestA(t *testing.T) { select {} }'),
      { tests: [{ name: 'TestA', status: 'failed', message: expect.stringContaining('timed out') }] },
    ],
    [
      'reports a failing TestMain',
      'go test',
      go('func TestMain(m *testing.M) { panic("boom") }'),
      { results: ['broken .'] },
    ],
    [
      'is cut off by an exit with 0',
      'go test',
      go('func TestA(t *testing.T) { syscall.Exit(0) }', 'import "syscall"'),
      { problem: CUT },
    ],
    [
      'leaves a nested runner alone',
      'go test',
      {
        ...go(
          'func TestA(t *testing.T) { if exec.Command("node", "--test", "inner.cjs").Run() != nil { t.Fail() } }',
          'import "os/exec"',
        ),
        ...INNER,
      },
      { results: ['passed .: TestA'] },
    ],
  ],
  cargo: [
    ['reports a compile error', 'cargo test', rust('fn a() { absent() }'), { results: ['broken null'], code: 101 }],
    ['is no runner for cargo check', 'cargo check', rust('fn a() { absent() }'), { runners: [] }],
    ['may find no tests', 'cargo test', rust(''), { runners: ['cargo test'], results: [] }],
    [
      'is read with output that is not captured',
      'cargo test -- --nocapture --test-threads 1',
      rust('#[test] fn a() { println!("one") }\n#[test] fn b() { println!("two"); panic!() }'),
      { results: ['failed src/lib.rs: b', 'passed src/lib.rs: a'] },
    ],
    [
      'is cut off by an exit with 0',
      'cargo test',
      rust('#[test] fn a() { std::process::exit(0) }'),
      { problem: CUT, code: 0 },
    ],
    [
      'reports a crash',
      'cargo test',
      rust('#[test] fn a() { std::process::abort() }'),
      { results: ['broken src/lib.rs'], problem: CUT },
    ],
  ],
}

for (const [program, rows] of Object.entries(cases))
  describe.runIf(has(program))(program, () => {
    for (const [sentence, command, files, expected] of rows)
      test(sentence, async () => {
        const { root, run } = project(files)
        if (program === 'react-scripts') linkPackages(root, program)
        const ended = await run(command)
        expect(ended, ended.output).toMatchObject({ problem: null, ...expected })
      })
  })
