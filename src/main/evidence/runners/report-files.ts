import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { formatSize } from '../../../shared/limits.ts'
import { attempt } from '../../system/attempt.ts'
import { readRealFile } from '../../system/real-path.ts'
import { textOf } from '../../system/text.ts'

/** Of all the reports of one command together. */
export const MAX_REPORT_BYTES = 128 * 1024 * 1024
const MAX_REPORTS = 20_000

/** Reads what sandboxed code wrote: only regular files, through no link, and only so much. */
export class ReportFiles {
  /** Why a report could not be read. */
  problem: string | null = null
  readonly #folder: string
  #bytes = 0
  #count = 0

  constructor(realFolder: string) {
    this.#folder = realFolder
  }

  /** Reads the reports that the injected scripts named `KIND.*`, one at a time. One that cannot be read is empty. */
  async map<Result>(kind: string, read: (text: string) => Result | Promise<Result>): Promise<Result[]> {
    const names = await readdir(this.#folder).catch(() => {
      this.problem ??= 'The command removed the folder for its test reports.'
      return []
    })
    const results: Result[] = []
    for (const name of names.filter((each) => each.startsWith(`${kind}.`)).sort())
      results.push(await read(await this.text(join(this.#folder, name))))
    return results
  }

  async text(realPath: string): Promise<string> {
    if (this.#count++ >= MAX_REPORTS) this.problem ??= `The command wrote more than ${MAX_REPORTS} test reports.`
    if (this.#count > MAX_REPORTS) return ''
    try {
      const bytes = await readRealFile(realPath, MAX_REPORT_BYTES)
      this.#bytes += bytes.length
      if (this.#bytes <= MAX_REPORT_BYTES) return textOf(bytes)
      this.#count = Infinity
      this.problem ??= `The test reports are larger than the limit of ${formatSize(MAX_REPORT_BYTES)}.`
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      this.problem ??= `A test report was not read: ${error.message}`
    }
    return ''
  }
}

/** Undefined if the text is not JSON. */
export const parseJson = (text: string): unknown => attempt(() => JSON.parse(text))
