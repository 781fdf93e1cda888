import { relative, resolve, sep } from 'node:path'
import stripAnsi from 'strip-ansi'
import { isInsideAsWritten } from '../../system/paths.ts'
import type { Report, TestResult } from './result.ts'
import type { Findings, Places } from './runner.ts'

const MAX_MESSAGE_CHARS = 4096
/** A line of a JavaScript stack in Node or in a package: mostly the runner's own. The output still has it. */
const FOREIGN_FRAME = /^\s+at\b.*(?:[/\\]node_modules[/\\]|[( ]node:|\(<anonymous>\))/

/** Keeps both ends: JavaScript states the cause first, and Python last. */
function clip(message: string): string {
  const lines = stripAnsi(message).split('\n')
  const text = lines
    .filter((line) => !FOREIGN_FRAME.test(line))
    .join('\n')
    .trim()
  if (text.length <= MAX_MESSAGE_CHARS) return text
  const half = MAX_MESSAGE_CHARS / 2 - 2
  return `${text.slice(0, half)}\n…\n${text.slice(-half)}`.toWellFormed()
}

/** Joins the runners' findings, free of the place where the project happened to be. */
export function reportOf(findings: Findings[], { root, cwd }: Places): Report {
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
    runners: [...new Set(findings.map(({ runner }) => runner))],
    tests: findings.flatMap(({ tests }) => oneFailureIsEnough(tests.map(tidy))),
    problem: findings.find(({ problem }) => problem !== null)?.problem ?? null,
  }
}

/** A file's own failure is told once, and only if none of its tests failed. */
function oneFailureIsEnough(tests: TestResult[]): TestResult[] {
  const failing = tests.filter(({ status, suite, file }) => status === 'failed' && !suite && file !== null)
  const told = new Set(failing.map(({ file }) => file))
  return tests.filter(({ suite, file }) => !suite || (!told.has(file) && told.add(file)))
}
