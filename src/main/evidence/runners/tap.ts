import { inspect } from 'node:util'
import type { Parser, Result } from 'tap-parser'
import { formatSize } from '../../../shared/limits.ts'
import { MAX_REPORT_BYTES } from './report-files.ts'
import { cutOff, suiteFailure, type Reader, type Report, type Runner, type TestResult } from './runner.ts'

const RUNNER = 'TAP'
const VERSION = /^TAP version 1[34]$/
const PLAN = /^1\.\.(\d+)( +#.*)?$/
const POINT = /^(?:not )?ok(?: (\d+))?(?: |$)/
/** The other lines that belong to a stream: comments, and indented subtests and YAML. */
const DETAIL = /^(#| {2}|Bail out!)/

interface Stream {
  lines: string[]
  versioned: boolean
  /** Then an `ok` without a number is something that a test printed. */
  numbered: boolean
  planned: number | null
  points: number
}

export const tap: Runner = { reader }

/** Without its version line, a stream takes a plan and tests that are numbered from 1: less is ordinary output. */
function reader(): Reader {
  const streams: Stream[] = []
  let size = 0
  return {
    hear(line) {
      if (size > MAX_REPORT_BYTES) return
      let stream = streams.at(-1)
      const versioned = VERSION.test(line)
      const plan = PLAN.exec(line)
      const point = POINT.exec(line)
      const number = point?.[1] ?? plan?.[1]
      const fits = stream !== undefined && continues(stream, plan !== null, number)
      if (versioned || (!fits && (plan || number === '1'))) {
        if (stream && !isTap(stream)) streams.pop()
        streams.push((stream = { lines: [], versioned, numbered: !versioned, planned: null, points: 0 }))
      } else if (plan || point ? !fits : !DETAIL.test(line)) return
      if (!stream) return
      if (plan) stream.planned = Number(plan[1])
      if (point) stream.points++
      stream.numbered ||= point?.[1] !== undefined
      stream.lines.push(line)
      size += line.length
    },
    async read({ isRecognised }) {
      const found = streams.filter(isTap)
      // Beside another runner, TAP is most likely that runner's own output, or what its tests printed.
      if (found.length === 0 || isRecognised) return []
      const problem = `The TAP output is larger than the limit of ${formatSize(MAX_REPORT_BYTES)}.`
      if (size > MAX_REPORT_BYTES) return [{ runner: RUNNER, tests: [], problem }]
      const { Parser } = await import('tap-parser')
      return found.map((stream) => readStream(new Parser(), stream))
    },
  }
}

function continues({ versioned, numbered, planned, points }: Stream, isPlan: boolean, number?: string): boolean {
  if (isPlan) return planned === null && (versioned || number === `${points}`)
  if (number === undefined) return !numbered && planned !== points
  return number === `${points + 1}` || (versioned && planned !== points)
}

const isTap = ({ versioned, planned, points }: Stream): boolean => versioned || (planned !== null && points > 0)

function readStream(parser: Parser, { lines, planned, points }: Stream): Report {
  const isTape = lines.some((line) => /^# pass {2}\d+$/.test(line))
  const tests = isTape ? collectTape(parser) : collect(parser)
  parser.end(`${lines.join('\n')}\n`)
  if (parser.bailedOut) tests.push(suiteFailure(null, `Bail out! ${parser.bailedOut}`))
  return { runner: RUNNER, tests, problem: planned === points && !parser.bailedOut ? null : cutOff('The TAP stream') }
}

/** The list fills as the parser reads. A point that closes subtests stands for them. */
function collect(parser: Parser): TestResult[] {
  const tests: TestResult[] = []
  let inner: TestResult[] = []
  parser.on('child', (child: Parser) => (inner = collect(child)))
  parser.on('comment', (comment: string) => {
    const last = tests.at(-1)
    if (last?.status === 'failed' && !comment.startsWith('# Subtest')) last.message += comment.slice(2)
  })
  parser.on('assert', ({ name, id, ok, skip, todo, diag }: Result) => {
    const outcome = ok ? 'passed' : 'failed'
    const status = skip || todo ? 'skipped' : outcome
    const message = ok ? '' : describe(diag)
    for (const test of inner)
      tests.push({ ...test, name: `${name} > ${test.name}`, status: status === 'skipped' ? status : test.status })
    const told = inner.some((test) => test.status === 'failed')
    if (inner.length === 0 || (status === 'failed' && !told))
      tests.push({ name: name || `test ${id}`, file: null, status, message })
    inner = []
  })
  return tests
}

/** tape names a test in a comment, and its points are only that test's assertions. */
function collectTape(parser: Parser): TestResult[] {
  const tests: TestResult[] = []
  let heading = ''
  let current: TestResult | null = null
  parser.on('comment', (comment: string) => {
    heading = comment.slice(1).trim()
    current = null
    const skipped = /^(?:SKIP|TODO) (.*)/.exec(heading)?.[1]
    if (skipped !== undefined) tests.push((current = { name: skipped, file: null, status: 'skipped', message: '' }))
  })
  parser.on('assert', ({ name, ok, skip, todo, diag }: Result) => {
    if (!current) tests.push((current = { name: heading, file: null, status: 'skipped', message: '' }))
    if (skip || todo) return
    if (!ok) current.message += `${name}\n${describe(diag)}`
    if (current.status !== 'failed') current.status = ok ? 'passed' : 'failed'
  })
  return tests
}

function describe(diagnostics: unknown): string {
  if (typeof diagnostics !== 'object' || diagnostics === null) return ''
  const textOf = (value: unknown): string => (typeof value === 'string' ? value : inspect(value))
  const lines = Object.entries(diagnostics).map(([key, value]) => `${key}: ${textOf(value)}\n`)
  return lines.join('')
}
