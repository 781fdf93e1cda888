import { relative, resolve, sep } from 'node:path'
import stripAnsi from 'strip-ansi'
import { headOf, tailOf } from '../../../shared/text.ts'
import { isInsideAsWritten } from '../../system/paths.ts'
import type { Places, Report, TestResult } from './runner.ts'

const MAX_MESSAGE_CHARS = 4096
/** A line of a JavaScript stack in Node or in a package: mostly the runner's own. The output still has it. */
const FOREIGN_FRAME = /^\s+at\b.*(?:[/\\]node_modules[/\\]|[( ]node:|\(<anonymous>\))/

/** Keeps both ends: JavaScript states the cause first, and Python last. */
function clip(message: string): string {
  const lines = stripAnsi(message).split('\n')
  const own = lines.filter((line) => !FOREIGN_FRAME.test(line))
  const text = own.join('\n').trim()
  if (text.length <= MAX_MESSAGE_CHARS) return text
  const half = MAX_MESSAGE_CHARS / 2 - 2
  return `${headOf(text, half)}\n…\n${tailOf(text, half)}`.toWellFormed()
}

/** With paths from the project's folder, wherever that happened to be. With no runner, only the exit code is known. */
export function joinReports(reports: Report[], { root, cwd }: Places) {
  const paths = new Map<string, string | null>()
  const inProject = (file: string): string | null => {
    if (!paths.has(file)) {
      const path = resolve(cwd, file)
      paths.set(file, isInsideAsWritten(root, path) ? relative(root, path).replaceAll(sep, '/') || '.' : null)
    }
    return paths.get(file) ?? null
  }
  const tidy = (test: TestResult): TestResult => ({
    ...test,
    name: test.name.replaceAll(root + sep, ''),
    file: test.file === null ? null : inProject(test.file),
    message: test.status === 'failed' ? clip(test.message) : '',
  })
  return {
    runners: [...new Set(reports.map(({ runner }) => runner))],
    tests: reports.flatMap(({ tests }) => oneFailureIsEnough(tests.map(tidy))),
    problem: reports.find(({ problem }) => problem !== null)?.problem ?? null,
  }
}

/** A file's own failure is told once, and only if none of its tests failed. */
function oneFailureIsEnough(tests: TestResult[]): TestResult[] {
  const failing = tests.filter(({ status, suite, file }) => status === 'failed' && !suite && file !== null)
  const told = new Set(failing.map(({ file }) => file))
  return tests.filter(({ suite, file }) => !suite || (!told.has(file) && told.add(file)))
}
