import * as z from 'zod'
import { TestStatus } from '../../../shared/evidence.ts'
import type { ReportFiles } from './report-files.ts'

/** One test's result. `file` and `name` together are the same on every run; two tests may share both. */
export const TestResult = z.object({
  /** With the suites, classes or modules around it, but without its file, line or duration. */
  name: z.string(),
  /** A folder where the runner names only a package. Null if it names neither. */
  file: z.string().nullable(),
  status: TestStatus,
  /** Why it failed, as plain text. Empty otherwise. */
  message: z.string(),
  /** No test, but a file or package whose tests could not be loaded, compiled or finished. Without a `file`, it stands for all. */
  suite: z.literal(true).optional(),
})
export type TestResult = z.infer<typeof TestResult>

/** What one start of a runner reported. A test's `file` is absolute, or relative to where the command started. */
export interface Report {
  runner: string
  tests: TestResult[]
  /** Why `tests` may be incomplete, as a sentence: a report was cut off, garbled or too large. */
  problem: string | null
}

export interface Places {
  /** An existing folder of the host, in which the recording makes its own. */
  scratch: string
  /** The same folder as the command sees it. */
  scratchAs: string
  /** The project as the command sees it. */
  root: string
  /** Where the command starts, inside `root`. */
  cwd: string
  /** The folder of the host that holds what the command wrote under `root`. */
  written: string
}

export interface EndedCommand extends Places {
  files: ReportFiles
  /** By the file system's clock: whatever the command wrote is newer. */
  startedMs: number
  /** An earlier runner was recognised, whose output and files must not be counted again. */
  isRecognised: boolean
}

export interface Reader {
  /** A line of the command's output, without escape codes. */
  hear?(line: string): void
  /** Empty if this runner did not run. */
  read(ended: EndedCommand): Promise<Report[]>
}

export interface Runner {
  /** Files for the recording's folder. `shims/NAME/NAME` goes on the PATH if the program NAME is there. */
  scripts?: Record<string, string>
  /** A line that tells Node's preload or Python's finder when to load one of those scripts. */
  trigger?: string | undefined
  /** Words to add to variables of options, given the recording's folder as the command sees it. */
  options?(folder: string): Record<string, string>
  reader(): Reader
}

export function suiteFailure(file: string | null, message: string): TestResult {
  return { name: 'could not run', file, status: 'failed', message, suite: true }
}

export const cutOff = (runner: string): string => `${runner} ended before it had reported all its tests.`
export const garbled = (runner: string): string => `The report of ${runner} is garbled.`

const EXCERPT_CHARS = 8192

/** The start of some output, for a failure's message. */
export class Excerpt {
  text = ''

  add(line: string): void {
    if (this.text.length < EXCERPT_CHARS && (line !== '' || this.text !== '')) this.text += `${line}\n`
  }
}
