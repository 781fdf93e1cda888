export type TestStatus = 'passed' | 'failed' | 'skipped'

/** One test's result. `file` and `name` together are the same on every run; two tests may share both. */
export interface TestResult {
  /** With the suites, classes or modules around it, but without its file, line or duration. */
  name: string
  /** Relative to the project, with forward slashes. A folder where the runner names only a package. Null if it names neither. */
  file: string | null
  status: TestStatus
  /** Why it failed, as plain text. Empty otherwise. */
  message: string
  /** No test, but a file or package whose tests could not be loaded, compiled or finished. Without a `file`, it stands for all. */
  suite?: true
}

/** What the test runners of one command reported. */
export interface Report {
  /** The runners that were recognised. With none, only the exit code is known. */
  runners: string[]
  tests: TestResult[]
  /** Why `tests` may be incomplete, as a sentence: a report was cut off, garbled or too large. */
  problem: string | null
}
