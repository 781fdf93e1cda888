import { textOf } from '../config/text.ts'
import { inlineKey, inlineTests } from './checks/inline-tests.ts'
import type { Tally } from './results.ts'
import type { ChangedFile } from './sides.ts'

interface Inline {
  path: string
  old: Map<string, string>
  present: Map<string, string>
}

const MOST_PATHS = 20

/** Adding to the end of a test cannot make it pass. */
const onlyGrew = (old: string, present: string): boolean => present.startsWith(old.replace(/\s*\}$/, ''))

/** Where a change touches tests, and which test is in which of those files. */
export class ChangedTests {
  /** The changed tests and settings. */
  readonly files: ChangedFile[]
  readonly #all: ChangedFile[]
  readonly #paths: Set<string>
  readonly #inline: Inline[]
  #texts: { path: string; text: string }[] | undefined

  constructor(change: ChangedFile[], hasInline: boolean) {
    this.#all = change
    this.files = change.filter(({ role }) => role !== 'code')
    const inlineIn = (path: string, bytes: Buffer | null) => inlineTests(path, bytes ? textOf(bytes) : '')
    this.#inline = change
      .filter(({ role }) => hasInline && role === 'code')
      .map(({ path, old, present }) => ({ path, old: inlineIn(path, old), present: inlineIn(path, present) }))
      .filter(({ old, present }) => old.size + present.size > 0)
    this.#paths = new Set([...this.files, ...this.#inline].map(({ path }) => path))
  }

  get hasSettings(): boolean {
    return this.files.some(({ role }) => role !== 'test')
  }

  get hasTests(): boolean {
    return this.files.some(({ role }) => role === 'test')
  }

  /** It changes tests that were there before, and not only their settings. */
  get hasExisting(): boolean {
    return this.files.some(({ role, before }) => role === 'test' && before !== 'absent')
  }

  get hasDeletions(): boolean {
    return this.files.some(({ after }) => after === 'absent')
  }

  /** The files in which an existing test may have been weakened. */
  get doubtful(): string[] {
    const loses = ({ old, present }: Inline): boolean =>
      [...old].some(([key, text]) => !onlyGrew(text, present.get(key) ?? ''))
    return [
      ...this.files.filter(({ role, before }) => before !== 'absent' || role !== 'test'),
      ...this.#inline.filter(loses),
    ].map(({ path }) => path)
  }

  isAdded(path: string | null): boolean {
    return this.files.some((file) => file.path === path && file.before === 'absent')
  }

  /** The changed files that hold a test. Where its runner names no file, or only a package, its name is looked for. */
  holding({ name, file }: Pick<Tally, 'name' | 'file'>): string[] {
    if (file !== null && this.#paths.has(file)) return [file]
    this.#texts ??= this.#all
      .filter(({ path }) => this.#paths.has(path))
      .map(({ path, old, present }) => ({
        path,
        text: [old, present].map((bytes) => (bytes ? textOf(bytes) : '')).join(),
      }))
    const [leaf = ''] = (name.split(/ > |::/).at(-1) ?? '').split(/[/[]/, 1)
    const inPackage = (path: string): boolean => !file || file === '.' || path.startsWith(`${file}/`)
    return this.#texts.filter(({ path, text }) => inPackage(path) && text.includes(leaf)).map(({ path }) => path)
  }

  /** The files to show for a test: those that hold it, or else what could have affected it. */
  bearingOn(test: Pick<Tally, 'name' | 'file' | 'of'>): string[] {
    const holding = test.of === 'check' ? [] : this.holding(test)
    const others = (this.files.length > 0 ? this.files : this.#all).slice(0, MOST_PATHS).map(({ path }) => path)
    return holding.length > 0 ? holding.slice(0, MOST_PATHS) : others
  }

  /** For a test inside a changed source file, which cannot be run in its old form: how its text changed. */
  inlineChange({ name, file }: Pick<Tally, 'name' | 'file'>): 'same' | 'grew' | 'rewritten' | 'new' | null {
    for (const { path, old, present } of this.#inline) {
      const key = file?.endsWith('.py') && file !== path ? undefined : inlineKey(present, name)
      if (key === undefined) continue
      const [was, is = ''] = [old.get(key), present.get(key)]
      return was === undefined ? 'new' : was === is ? 'same' : onlyGrew(was, is) ? 'grew' : 'rewritten'
    }
    return null
  }
}
