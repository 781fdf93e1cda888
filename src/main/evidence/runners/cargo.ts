import { sourceFinder, type Binary } from './cargo-targets.ts'
import shim from './injected/cargo.sh?raw'
import { Excerpt } from './excerpt.ts'
import type { TestResult, TestStatus } from './result.ts'
import { cutOff, garbled, suiteFailure, type Findings, type Reader, type Run, type Runner } from './runner.ts'

const RUNNER = 'cargo test'
const MAX_TESTS = 1_000_000

/** What one test binary printed, from "running N tests" to its summary. */
interface Block {
  binary: Binary
  planned: number
  statuses: Map<string, TestStatus | null>
  messages: Map<string, Excerpt>
  /** Past the list of results, where the tests' captured output is shown. */
  listed: boolean
}

export const cargo: Runner = { scripts: { 'shims/cargo/cargo': shim }, reader: () => new CargoOutput() }

/** Stable Rust has no report but its output. */
class CargoOutput implements Reader {
  readonly #results: [Binary, TestResult][] = []
  #binary: Binary | null = null
  #block: Block | null = null
  #text = new Excerpt()
  #explained = false
  #inFailures = false
  #errors: Excerpt | null = null
  #unbuilt = false
  #problem: string | null = null

  hear(line: string): void {
    if (this.#block?.listed) return this.#hearDetails(this.#block, line)
    const [, source, name] =
      /^ +Running (?:unittests )?(.+\.rs) \(.*?([^\\/]+)-[0-9a-f]{16}(?:\.exe)?\)$/.exec(line) ?? []
    const planned = /^running (\d+) tests?$/.exec(line)?.[1]
    if (source && name) this.#begin({ source, name })
    else if (/^ +Doc-tests \S+$/.test(line)) this.#begin(null)
    else if (this.#binary && /^error: (doc)?test failed, to rerun/.test(line)) this.#crashed(this.#binary)
    else if (this.#block) this.#hearResults(this.#block, line)
    else if (this.#binary && planned) {
      const maps = { statuses: new Map(), messages: new Map() }
      this.#block = { binary: this.#binary, planned: Number(planned), listed: false, ...maps }
    } else {
      if (/^error(\[E\d+\])?: /.test(line)) this.#errors ??= new Excerpt()
      this.#errors?.add(line)
      this.#text.add(line)
      this.#unbuilt ||= /^error: (could not compile|failed to run custom build command)/.test(line)
    }
  }

  #begin(target: Binary['target']): void {
    this.#abandon()
    this.#binary = { target }
    this.#text = new Excerpt()
    this.#explained = false
  }

  #hearResults(block: Block, line: string): void {
    const [, name, word] =
      /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\.(?: (ok$|FAILED$|ignored\b)?|$)/.exec(line) ?? []
    // Output that was not captured can push the verdict to a later line. The summary settles those.
    const status = word === undefined ? null : word === 'ok' ? 'passed' : word === 'FAILED' ? 'failed' : 'skipped'
    if (name !== undefined && block.statuses.size < MAX_TESTS) block.statuses.set(name, status)
    else if (/^(failures|successes):$/.test(line)) block.listed = true
    else if (!this.#closes(block, line)) this.#text.add(line)
  }

  #hearDetails(block: Block, line: string): void {
    const name = /^---- (.+) stdout ----$/.exec(line)?.[1]
    if (name !== undefined && block.statuses.has(name)) block.messages.set(name, (this.#text = new Excerpt()))
    else if (line === 'failures:') this.#text = new Excerpt()
    else if (!this.#closes(block, line)) this.#text.add(line)
    if (this.#inFailures && block.statuses.get(line.slice(4)) === null) block.statuses.set(line.slice(4), 'failed')
    this.#inFailures = line === 'failures:' || (this.#inFailures && line.startsWith('    '))
  }

  #closes(block: Block, line: string): boolean {
    const counts = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured/.exec(line)
    const [passed = 0, failed = 0, ignored = 0, measured = 0] = counts?.slice(1).map(Number) ?? []
    if (!counts || passed + failed + ignored + measured !== block.planned) return false
    const failures = [...block.statuses.values()].filter((status) => status === 'failed').length
    const agrees = block.statuses.size === block.planned && failures === failed
    if (!agrees) this.#problem ??= garbled(RUNNER)
    this.#keep(block, agrees ? 'passed' : null)
    this.#explained ||= failed > 0
    return true
  }

  #keep({ binary, statuses, messages }: Block, unsettled: TestStatus | null): void {
    for (const [name, told] of statuses) {
      const status = told ?? unsettled
      if (status) this.#results.push([binary, { name, file: null, status, message: messages.get(name)?.text ?? '' }])
    }
    this.#block = null
  }

  #abandon(): void {
    if (!this.#block) return
    this.#problem ??= cutOff(RUNNER)
    this.#keep(this.#block, null)
  }

  #crashed(binary: Binary): void {
    this.#abandon()
    if (!this.#explained)
      this.#results.push([binary, suiteFailure(null, this.#text.text || 'The test binary crashed.')])
  }

  async read({ files, recognised }: Run): Promise<Findings[]> {
    this.#abandon()
    const workspaces: string[] = []
    for await (const text of files.of('cargo')) workspaces.push(text)
    // Without the shim's word that cargo test ran, an error may be Clippy's, and results may be what a test printed.
    const ran = workspaces.length > 0 ? this.#binary || this.#unbuilt : this.#binary && recognised.length === 0
    if (!ran) return []
    const place = sourceFinder(workspaces)
    const tests = this.#results.map(([binary, test]) => ({ ...test, ...place(binary, test) }))
    if (this.#unbuilt) tests.push(suiteFailure(null, this.#errors?.text ?? ''))
    return [{ runner: RUNNER, tests, problem: this.#problem }]
  }
}
