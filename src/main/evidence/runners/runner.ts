import type { Environment } from '../../system/environment.ts'
import type { ReportFiles } from './report-files.ts'
import type { TestResult } from './result.ts'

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

/** A command that has ended. */
export interface Run extends Places {
  files: ReportFiles
  /** By the file system's clock: whatever the command wrote is newer. */
  startedMs: number
  /** The runners found so far, whose output and files must not be counted again. */
  recognised: readonly string[]
}

/** One runner's results. A test's `file` is still absolute, or relative to where the command started. */
export interface Findings {
  runner: string
  tests: TestResult[]
  problem: string | null
}

export interface Reader {
  /** A line of the command's output, without escape codes. */
  hear?(line: string): void
  /** Empty if this runner did not run. */
  read(run: Run): Promise<Findings[]>
}

export interface Runner {
  /** Files for the recording's folder. `shims/NAME/NAME` goes on the PATH if the program NAME is there. */
  scripts?: Record<string, string>
  /** Words to add to variables of options, given the recording's folder as the command sees it. */
  options?(folder: string): Record<string, string>
  environment?(env: Environment, folder: string): Environment
  reader(): Reader
}

export const suiteFailure = (file: string | null, message: string): TestResult => ({
  name: 'could not run',
  file,
  status: 'failed',
  message,
  suite: true,
})

export const cutOff = (runner: string): string => `${runner} ended before it had reported all its tests.`
export const garbled = (runner: string): string => `The report of ${runner} is garbled.`
