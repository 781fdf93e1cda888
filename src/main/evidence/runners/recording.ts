import { existsSync } from 'node:fs'
import { appendFile, mkdir, mkdtemp, realpath, stat, writeFile } from 'node:fs/promises'
import { basename, delimiter, dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import { removeReal } from '../../system/real-path.ts'
import type { Environment } from '../../system/environment.ts'
import shimBasics from './injected/shim.sh?raw'
import { Lines } from './lines.ts'
import { ReportFiles } from './report-files.ts'
import { reportOf } from './report.ts'
import type { Report } from './result.ts'
import type { Findings, Places, Reader } from './runner.ts'
import { runners } from './runners.ts'
import { showsWatching } from './watching.ts'

export interface Recording {
  /** Applied last to the command's environment. The command's text is never changed. */
  environment(env: Environment): Environment
  /** Everything that the command prints (stdout and stderr merged, no terminal), in pieces. */
  hear(text: string): void
  /** The output shows a runner that waits for changes and so never ends. */
  readonly watching: boolean
  /** Once the command has ended or was killed. Never throws on bad reports: it sets `problem`. Removes its own files. */
  read(): Promise<Report>
}

const MAX_TICK_MS = 20

/** Prepares to learn each test's result from whichever runners a command starts. */
export async function startRecording(places: Places): Promise<Recording> {
  const folder = await mkdtemp(join(await realpath(places.scratch), 'warrant-tests-'))
  const startedMs = (await stat(folder)).ctimeMs
  const folderAs = join(places.scratchAs, basename(folder))
  const options = runners.flatMap((runner) => Object.entries(runner.options?.(folderAs) ?? {}))
  const scripts = runners.flatMap((runner) => Object.entries(runner.scripts ?? {}))
  // The hooks read `options` to take these words out again, so that what the tests start is left alone.
  scripts.push(['shim.sh', shimBasics], ['options', options.map(([name, words]) => `${name}=${words}\n`).join('')])
  await Promise.all([mkdir(join(folder, 'reports')), ...scripts.map(([name, text]) => write(join(folder, name), text))])
  await awaitTick(join(folder, 'clock'), startedMs)

  const readers = runners.map((runner) => runner.reader())
  let watching = false
  let report: Promise<Report> | undefined
  const lines = new Lines((line) => {
    watching ||= showsWatching(line)
    for (const reader of readers) reader.hear?.(line)
  })
  return {
    environment(env) {
      const added = options.map(([name, words]) => [name, env[name] ? `${env[name]} ${words}` : words] as const)
      const shims = scripts.map(([name]) => name).filter((name) => name.startsWith('shims/'))
      const base = withShims({ ...env, ...Object.fromEntries(added) }, folderAs, shims)
      return runners.reduce((next, runner) => runner.environment?.(next, folderAs) ?? next, base)
    },
    hear: (text) => lines.add(text),
    get watching() {
      return watching
    },
    read() {
      lines.endLine()
      return (report ??= readAll(readers, places, folder, startedMs))
    },
  }
}

async function write(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true })
  await writeFile(file, text, { mode: 0o755 })
}

/** File times move in steps of some milliseconds, and the command's files must be told from those written before. */
async function awaitTick(file: string, since: number): Promise<void> {
  for (let waited = 0; waited < MAX_TICK_MS; waited++) {
    await appendFile(file, '.')
    if ((await stat(file)).mtimeMs > since) return
    await sleep(1)
  }
}

/** A shim for a program that is missing would make it seem installed. */
function withShims(env: Environment, folder: string, shims: string[]): Environment {
  const path = env['PATH']
  const has = (program: string) => path?.split(delimiter).some((entry) => existsSync(join(entry, program)))
  if (process.platform === 'win32' || !has('bash')) return env
  const wanted = shims.filter((shim) => has(basename(shim)))
  return { ...env, PATH: [...wanted.map((shim) => join(folder, dirname(shim))), path].join(delimiter) }
}

async function readAll(readers: Reader[], places: Places, folder: string, startedMs: number): Promise<Report> {
  const files = new ReportFiles(join(folder, 'reports'))
  let findings: Findings[] = []
  for (const reader of readers) {
    const recognised = findings.map(({ runner }) => runner)
    try {
      findings = findings.concat(await reader.read({ ...places, files, startedMs, recognised }))
    } catch (error) {
      files.problem ??= `A test report could not be read: ${messageOf(error)}`
    }
  }
  // What the command made impossible to remove goes with the scratch folder.
  await removeReal(folder).catch(() => {})
  const report = reportOf(findings, places)
  return { ...report, problem: files.problem ?? report.problem }
}
