import { join } from 'node:path'
import * as z from 'zod'
import type { TestStatus } from '../../../shared/evidence.ts'
import plain from './injected/go-plain.awk?raw'
import shim from './injected/go.sh?raw'
import { parseJson } from './report-files.ts'
import { cutOff, garbled, suiteFailure, type Report, type Runner } from './runner.ts'

const RUNNER = 'go test'
const STATUS: Record<string, TestStatus> = { pass: 'passed', fail: 'failed', skip: 'skipped' }
const FRAME = /^(=== [A-Z]+ |\s*--- (PASS|FAIL|SKIP): )/

const event = z.object({
  Action: z.string(),
  Package: z.string().default(''),
  Test: z.string().optional(),
  Output: z.string().default(''),
  ImportPath: z.string().default(''),
  FailedBuild: z.string().default(''),
})

interface Package {
  output: string[]
  /** The output of each test that has not ended. */
  running: Map<string, string[]>
}

export const go: Runner = {
  scripts: { 'shims/go/go': shim, 'go-plain.awk': plain },
  reader: () => ({ read: ({ files }) => files.map('go', readEvents) }),
}

/** The events of `go test -json`, between the shim's lines `module PATH FOLDER` and `exit CODE`. */
function readEvents(text: string): Report {
  const found: Report = { runner: RUNNER, tests: [], problem: null }
  const modules = new Map<string, string>()
  const packages = new Map<string, Package>()
  const builds = new Map<string, string>()
  let ended = false
  for (const line of text.split('\n')) {
    if (!line.startsWith('{')) {
      const [, path, folder] = /^module (\S+) (.+)/.exec(line) ?? []
      if (path && folder) modules.set(path, folder)
      // Before Go 1.24 this is no event.
      const unbuilt = /^FAIL\t(\S+) \[(build|setup) failed\]$/.exec(line)?.[1]
      if (unbuilt) found.tests.push(suiteFailure(folderOf(unbuilt, modules), line))
      ended = /^exit \d+$/.test(line) || (ended && line === '')
      continue
    }
    const { data } = event.safeParse(parseJson(line))
    if (!data) return { ...found, problem: text.endsWith(line) ? cutOff(RUNNER) : garbled(RUNNER) }
    const { Action, Package, Test, Output, ImportPath, FailedBuild } = data
    if (Action === 'build-output') builds.set(ImportPath, (builds.get(ImportPath) ?? '') + Output)
    if (Package === '') continue
    const state: Package = packages.get(Package) ?? { output: [], running: new Map() }
    packages.set(Package, state)
    const output = (Test === undefined ? undefined : state.running.get(Test)) ?? state.output
    const status = STATUS[Action]
    if (Action === 'run' && Test !== undefined) state.running.set(Test, [])
    if (Action === 'output' && !FRAME.test(Output)) output.push(Output)
    if (status === undefined) continue

    const file = folderOf(Package, modules)
    if (Test !== undefined) {
      const message = status === 'failed' && output !== state.output ? output.join('') : ''
      found.tests.push({ name: Test, file, status, message })
      state.running.delete(Test)
      continue
    }
    packages.delete(Package)
    const message = builds.get(FailedBuild) ?? state.output.join('')
    if (status !== 'failed' && state.running.size > 0) found.problem = cutOff(RUNNER)
    if (status !== 'failed') continue
    // A timeout, os.Exit or a panic in a goroutine leaves the tests that were running without a result.
    for (const [name, own] of state.running) found.tests.push({ name, file, status, message: own.join('') || message })
    found.tests.push(suiteFailure(file, message))
  }
  return ended && packages.size === 0 ? found : { ...found, problem: cutOff(RUNNER) }
}

/** Outside any module, the import path has to do. */
function folderOf(importPath: string, modules: Map<string, string>): string {
  for (let end = importPath.length; end > 0; end = importPath.lastIndexOf('/', end - 1)) {
    const folder = modules.get(importPath.slice(0, end))
    if (folder !== undefined) return join(folder, importPath.slice(end))
  }
  return importPath
}
