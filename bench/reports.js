// Times the reading of test reports in each format, at two sizes. Usage: npm run bench:reports
import fs from 'node:fs'
import { registerHooks } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

// The bundler's `?raw` imports.
registerHooks({
  load(url, context, next) {
    if (!url.endsWith('?raw')) return next(url, context)
    const source = `export default ${JSON.stringify(fs.readFileSync(new URL(url), 'utf8'))}`
    return { format: 'module', source, shortCircuit: true }
  },
})
const { startRecording } = await import('../src/main/evidence/runners/recording.ts')

const SIZES = [10_000, 100_000]
const ROUNDS = 5
const PIECE = 64 * 1024
/** Linear cost gives 10, and quadratic 100. */
const MAX_RATIO = 20

const MESSAGE = 'expected 5 but got -1'
const fails = (n) => n % 50 === 0
const each = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('')
const json = (value) => `${JSON.stringify(value)}\n`
const goEvent = (Action, n, Output) => json({ Action, Package: 'calc/sum', Test: `TestSum/${n}`, Output })

const formats = {
  'node:test, Vitest, Jest, Mocha, Python': (count) => {
    const result = (n) => (fails(n) ? { status: 'failed', message: MESSAGE } : { status: 'passed', message: '' })
    const tests = each(count, (n) => json({ name: `sum > adds ${n}`, file: `test/${n >> 5}.js`, ...result(n) }))
    return { kept: ['vitest.1', tests + json({ end: true })] }
  },
  'go test': (count) => {
    const test = (n) =>
      goEvent('run', n) + goEvent('output', n, `=== RUN   TestSum/${n}\n`) + goEvent(fails(n) ? 'fail' : 'pass', n)
    return {
      kept: ['go.1', `module calc .\n${each(count, test)}${json({ Action: 'fail', Package: 'calc/sum' })}exit 1\n`],
    }
  },
  'cargo test': (count) => ({
    output: `     Running unittests src/lib.rs (target/debug/deps/calc-0123456789abcdef)\nrunning ${count} tests
${each(count, (n) => `test sum::adds_${n} ... ${fails(n) ? 'FAILED' : 'ok'}\n`)}failures:
${each(count, (n) => (fails(n) ? `---- sum::adds_${n} stdout ----\n${MESSAGE}\n` : ''))}
test result: FAILED. ${count - count / 50} passed; ${count / 50} failed; 0 ignored; 0 measured\n`,
  }),
  'JUnit XML': (count) => {
    const test = (n) =>
      `<testcase classname="Sum" name="adds ${n}">${fails(n) ? `<failure>${MESSAGE}</failure>` : ''}</testcase>\n`
    return { written: `<testsuite>${each(count, test)}</testsuite>` }
  },
  TAP: (count) => {
    const test = (n) =>
      fails(n) ? `not ok ${n + 1} - adds\n  ---\n  message: ${MESSAGE}\n  ...\n` : `ok ${n + 1} - adds\n`
    return { output: `TAP version 14\n${each(count, test)}1..${count}\n` }
  },
}

async function time({ output = '', kept, written }, count) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'warrant-bench-')))
  const [root, scratch] = ['project', 'scratch'].map((name) => join(base, name))
  for (const folder of [root, scratch]) fs.mkdirSync(folder)
  const before = performance.now()
  const recording = await startRecording({ scratch, scratchAs: scratch, root, cwd: root, written: root })
  recording.environment(process.env)
  const setUp = performance.now() - before
  if (kept) fs.writeFileSync(join(scratch, fs.readdirSync(scratch)[0], 'reports', kept[0]), kept[1])
  if (written) fs.writeFileSync(join(root, 'junit.xml'), written)
  const start = performance.now()
  for (let at = 0; at < output.length; at += PIECE) recording.hear(output.slice(at, at + PIECE))
  const { tests, problem } = await recording.read()
  const reading = performance.now() - start
  fs.rmSync(base, { recursive: true })
  if (problem || tests.length !== count) throw new Error(problem ?? `Read ${tests.length} of ${count} tests.`)
  return { setUp, reading }
}

async function medians(report, count) {
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) rounds.push(await time(report, count))
  const median = (key) => rounds.map((times) => times[key]).sort((a, b) => a - b)[ROUNDS >> 1]
  return { setUp: median('setUp'), reading: median('reading') }
}

const row = (label, ...cells) => console.log(label.padEnd(40) + cells.map((cell) => cell.padStart(12)).join(''))
row('Tests', ...SIZES.map((size) => size.toLocaleString('en')), 'ratio')
for (const [name, make] of Object.entries(formats)) {
  const times = []
  for (const size of SIZES) times.push((await medians(make(size), size)).reading)
  const ratio = times[1] / times[0]
  row(name, ...times.map((ms) => `${ms.toFixed(0)} ms`), ratio.toFixed(1))
  if (ratio > MAX_RATIO) process.exitCode = 1
}
const idle = await medians({}, 0)
console.log(`Without a runner: ${idle.setUp.toFixed(1)} ms to set up, ${idle.reading.toFixed(1)} ms to read.`)
