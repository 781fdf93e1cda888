import * as z from 'zod'
import { parseJson } from './report-files.ts'
import { cutOff, garbled, suiteFailure, TestResult, type Reader, type Report, type Runner } from './runner.ts'

// A runner on Node or Python needs only a hook: a script that is loaded into it, and writes a result log.

/** A result log has one of these on each line. */
const Entry = z.union([
  TestResult.omit({ suite: true }),
  z.object({ broken: z.string().nullable(), message: z.string() }),
  z.object({ end: z.boolean() }),
])

function readResultLog(runner: string, text: string): Report {
  const report: Report = { runner, tests: [], problem: null }
  const lines = text.split('\n')
  let ended = false
  for (const line of lines.slice(0, -1)) {
    const { data } = Entry.safeParse(parseJson(line))
    if (!data) return { ...report, problem: garbled(runner) }
    if ('name' in data) report.tests.push(data)
    else if ('broken' in data) report.tests.push(suiteFailure(data.broken, data.message))
    else if (data.end) ended = true
    else report.problem = cutOff(runner)
  }
  return ended && lines.at(-1) === '' ? report : { ...report, problem: cutOff(runner) }
}

/** Each start of the runner has a result log of its own, so several can run at once. */
const resultLogs = (runner: string, kind: string) => (): Reader => ({
  read: ({ files }) => files.map(kind, (text) => readResultLog(runner, text)),
})

/** `program` fits the path of the runner's script. Its first group, the runner's package, is given to the hook. */
export const inNode = (runner: string, kind: string, hook: string, program?: RegExp): Runner => ({
  // In `node_modules`, it stays out of coverage.
  scripts: { [`node_modules/${kind}.cjs`]: hook },
  trigger: program && `node ${kind} ${program.source}`,
  reader: resultLogs(runner, kind),
})

/** The hook is given `module` when that is imported. */
export const inPython = (runner: string, hook: string, module: string): Runner => ({
  scripts: { [`${runner}.py`]: hook },
  trigger: `python ${runner} ${module}`,
  reader: resultLogs(runner, runner),
})
