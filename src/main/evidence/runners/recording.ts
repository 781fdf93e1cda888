import { appendFile, mkdtemp, realpath, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import stripAnsi from 'strip-ansi'
import { messageOf } from '../../../shared/errors.ts'
import { removeReal } from '../../system/real-path.ts'
import { inject } from './injection.ts'
import { ReportFiles } from './report-files.ts'
import { joinReports } from './report.ts'
import type { Places, Report } from './runner.ts'
import { runners } from './runners.ts'

const MAX_TICK_MS = 20
const MAX_LINE_CHARS = 64 * 1024

/** Whole lines, so that a test's name or message that quotes one does not count. */
const WAITS = [
  // The injected hooks say so themselves, since some runners watch in silence. A task runner may add a prefix.
  /^(\S+ ){0,2}Warrant: \S+ is in watch mode, and does not end by itself\.$/,
  /^ *(PASS +Waiting|FAIL +Tests failed\. Watching) for file changes\.\.\.$/,
  /^Watch Usage(: Press w to show more\.)?$/,
  /^\S+ \[mocha\] waiting for changes\.\.\.$/,
  /^\[?[\d:]+(\s[AP]M)?\]? (- )?Found \d+ errors?\. Watching for file changes\.$/,
  /^(Completed|Failed) running '.*'(\. Waiting for file changes before restarting\.\.\.)?$/,
  /^\[nodemon\] .* waiting for (file )?changes before (re)?start/,
  /^\[Finished running\. Exit status: \d+\]$/,
  /^Waiting for changes to input files/,
  /^#+ waiting for changes #+$/,
]

/** File times move in steps of some milliseconds, and the command's files must be told from those written before. */
async function awaitTick(file: string, since: number): Promise<void> {
  for (let waited = 0; waited < MAX_TICK_MS; waited++) {
    await appendFile(file, '.')
    if ((await stat(file)).mtimeMs > since) return
    await sleep(1)
  }
}

/** Prepares to learn each test's result from whichever runners a command starts. Its text is never changed. */
export async function startRecording(places: Places) {
  const folder = await mkdtemp(join(await realpath(places.scratch), 'warrant-tests-'))
  const startedMs = (await stat(folder)).ctimeMs
  const environment = inject(folder, join(places.scratchAs, basename(folder)))
  await awaitTick(join(folder, 'clock'), startedMs)
  const readers = runners.map((runner) => runner.reader())
  let [open, watching] = ['', false]

  function endLine(): void {
    const line = stripAnsi(open).trimEnd()
    open = ''
    watching ||= WAITS.some((pattern) => pattern.test(line))
    for (const reader of readers) reader.hear?.(line)
  }

  /** Everything that the command prints, in pieces. The rest of a very long line is dropped. */
  function hear(text: string): void {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) endLine()
      open += piece.slice(0, MAX_LINE_CHARS - open.length)
    }
  }

  /** Once the command has ended or was killed. Never throws on bad reports: it sets `problem`. Removes its own files. */
  async function read() {
    endLine()
    const files = new ReportFiles(join(folder, 'reports'))
    const reports: Report[] = []
    for (const reader of readers) {
      try {
        reports.push(...(await reader.read({ ...places, files, startedMs, isRecognised: reports.length > 0 })))
      } catch (error) {
        files.problem ??= `A test report could not be read: ${messageOf(error)}`
      }
    }
    // What the command made impossible to remove goes with the scratch folder.
    await removeReal(folder).catch(() => {})
    const joined = joinReports(reports, places)
    return { ...joined, problem: files.problem ?? joined.problem }
  }

  // `isWatching`: the output shows a runner that waits for changes, and so never ends.
  return { environment, hear, read, isWatching: () => watching }
}
