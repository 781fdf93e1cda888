import type { TestStatus } from '../../../shared/evidence.ts'
import { sourceFinder, type Binary } from './cargo-targets.ts'
import shim from './injected/cargo.sh?raw'
import { cutOff, Excerpt, garbled, suiteFailure, type Reader, type Runner, type TestResult } from './runner.ts'

const RUNNER = 'cargo test'
const MAX_TESTS = 1_000_000
const RUNNING = /^ +Running (?:unittests )?(.+\.rs) \(.*?([^\\/]+)-[0-9a-f]{16}(?:\.exe)?\)$/
const RESULT = /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\.(?: (ok$|FAILED$|ignored\b)?|$)/
const SUMMARY = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured/
const STATUS: Record<string, TestStatus> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' }

/** What one test binary printed, from "running N tests" to its summary. */
interface Block {
  binary: Binary
  planned: number
  statuses: Map<string, TestStatus | null>
  messages: Map<string, Excerpt>
  /** Past the list of results, where the tests' captured output is shown. */
  listed?: true
}

export const cargo: Runner = { scripts: { 'shims/cargo/cargo': shim }, reader }

/** Stable Rust has no report but its output. */
function reader(): Reader {
  const results: [Binary, TestResult][] = []
  let binary: Binary | undefined
  let open: Block | undefined
  let errors: Excerpt | undefined
  let text = new Excerpt()
  let problem: string | null = null
  let [explained, inFailures, unbuilt] = [false, false, false]

  function keep(block: Block, unsettled: TestStatus | null): void {
    for (const [name, told] of block.statuses) {
      const [status, message = ''] = [told ?? unsettled, block.messages.get(name)?.text]
      if (status) results.push([block.binary, { name, file: null, status, message }])
    }
    open = undefined
  }

  function abandon(): void {
    if (!open) return
    problem ??= cutOff(RUNNER)
    keep(open, null)
  }

  function hearOther(block: Block, line: string): void {
    const counts = SUMMARY.exec(line)?.slice(1).map(Number)
    if (counts?.reduce((sum, count) => sum + count) !== block.planned) return text.add(line)
    const failures = [...block.statuses.values()].filter((status) => status === 'failed').length
    const agrees = block.statuses.size === block.planned && failures === counts[1]
    if (!agrees) problem ??= garbled(RUNNER)
    keep(block, agrees ? 'passed' : null)
    explained ||= counts[1] !== 0
  }

  function hearResults(block: Block, line: string): void {
    const [, name, word = ''] = RESULT.exec(line) ?? []
    // Output that was not captured can push the verdict to a later line. The summary settles those.
    if (name !== undefined && block.statuses.size < MAX_TESTS) block.statuses.set(name, STATUS[word] ?? null)
    else if (/^(failures|successes):$/.test(line)) block.listed = true
    else hearOther(block, line)
  }

  function hearDetails(block: Block, line: string): void {
    const name = /^---- (.+) stdout ----$/.exec(line)?.[1]
    if (name !== undefined && block.statuses.has(name)) block.messages.set(name, (text = new Excerpt()))
    else if (line === 'failures:') text = new Excerpt()
    else hearOther(block, line)
    if (inFailures && block.statuses.get(line.slice(4)) === null) block.statuses.set(line.slice(4), 'failed')
    inFailures = line === 'failures:' || (inFailures && line.startsWith('    '))
  }

  return {
    hear(line) {
      if (open?.listed) return hearDetails(open, line)
      const [, source, name] = RUNNING.exec(line) ?? []
      const planned = /^running (\d+) tests?$/.exec(line)?.[1]
      if (name || /^ +Doc-tests \S+$/.test(line)) {
        abandon()
        binary = { target: source && name ? { source, name } : null }
        text = new Excerpt()
        explained = false
      } else if (binary && /^error: (doc)?test failed, to rerun/.test(line)) {
        abandon()
        if (!explained) results.push([binary, suiteFailure(null, text.text || 'The test binary crashed.')])
      } else if (open) hearResults(open, line)
      else if (binary && planned) open = { binary, planned: Number(planned), statuses: new Map(), messages: new Map() }
      else {
        if (/^error(\[E\d+\])?: /.test(line)) errors ??= new Excerpt()
        errors?.add(line)
        text.add(line)
        unbuilt ||= /^error: (could not compile|failed to run custom build command)/.test(line)
      }
    },
    async read({ files, isRecognised }) {
      abandon()
      const workspaces = await files.map('cargo', String)
      // Without the shim's word that cargo test ran, an error may be Clippy's, and results may be what a test printed.
      const ran = workspaces.length > 0 ? binary || unbuilt : binary && !isRecognised
      if (!ran) return []
      const place = sourceFinder(workspaces)
      const tests = results.map(([own, test]) => ({ ...test, ...place(own, test) }))
      if (unbuilt) tests.push(suiteFailure(null, errors?.text ?? ''))
      return [{ runner: RUNNER, tests, problem }]
    },
  }
}
