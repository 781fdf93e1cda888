import { posix } from 'node:path'
import { blobsOf, type FileState } from '../changes/snapshots/states.ts'
import { textOf } from '../system/text.ts'
import { inlineKey, inlineTests } from './checks/inline-tests.ts'
import type { Tally } from './results.ts'
import type { ChangedFile } from './sides.ts'

type Named = Pick<Tally, 'name' | 'file'>

/** The tests inside a changed source file. */
interface Inline {
  path: string
  old: Map<string, string>
  present: Map<string, string>
}

const MOST_PATHS = 20
const DEPENDENCIES = /(^|\/)(package\.json|pyproject\.toml|requirements[^/]*\.txt|setup\.(py|cfg))$/
const DOC_TEST = / ?\(doc test\)$/

/** Adding to the end of a test cannot make it pass. */
const onlyGrew = (old: string, present: string): boolean => present.startsWith(old.replace(/\s*\}$/, ''))
const textIn = (bytes: Buffer | null): string => (bytes ? textOf(bytes) : '')

/** A runner's test among those of a source file. Cargo names a unit test by its crate's root file and its modules. */
function keyIn(tests: Map<string, string>, path: string, { name, file }: Named): string | undefined {
  if (!file?.endsWith('.rs') || DOC_TEST.test(name))
    return file === path ? inlineKey(tests, name.replace(DOC_TEST, '')) : undefined
  const modules = file === path ? '' : `${posix.relative(posix.dirname(file), path).replace(/(\/mod)?\.rs$/, '')}/`
  const prefix = modules.replaceAll('/', '::')
  const key = inlineKey(tests, name.slice(prefix.length))
  return key !== undefined && name.startsWith(prefix + key) ? key : undefined
}

/** Where a change touches tests, and which test is in which of those files. */
export class ChangedTests {
  /** The changed tests and settings. */
  readonly files: ChangedFile[]
  readonly #all: Map<string, ChangedFile>
  readonly #inline: Inline[]
  #deletedBlobs: Set<string> | undefined
  #texts: { path: string; text: string }[] | undefined

  constructor(change: ChangedFile[], hasInline: boolean) {
    this.#all = new Map(change.map((file) => [file.path, file]))
    this.files = change.filter(({ role }) => role !== 'code')
    this.#inline = change
      .filter(({ role }) => hasInline && role === 'code')
      .map(({ path, old, present }) => ({
        path,
        old: inlineTests(path, textIn(old)),
        present: inlineTests(path, textIn(present)),
      }))
      .filter(({ old, present }) => old.size + present.size > 0)
  }

  get hasSettings(): boolean {
    return this.files.some(({ role }) => role !== 'test')
  }

  get hasTests(): boolean {
    return this.files.some(({ role }) => role === 'test')
  }

  /** It may have removed a package that the old code needs. */
  get hasDependencies(): boolean {
    return [...this.#all.keys()].some((path) => DEPENDENCIES.test(path))
  }

  get deleted(): string[] {
    return [...this.#all.values()].filter(({ after }) => after === 'absent').map(({ path }) => path)
  }

  /** Whether a file is new only in its name. */
  isMoved(path: string | null): boolean {
    const { before, after } = this.#all.get(path ?? '') ?? {}
    this.#deletedBlobs ??= new Set(blobsOf(this.deleted.flatMap((gone) => this.#all.get(gone)?.before ?? [])))
    return before === 'absent' && typeof after === 'object' && this.#deletedBlobs.has(after.blob)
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

  stateOf(path: string): FileState | undefined {
    return this.#all.get(path)?.after
  }

  isAdded(path: string | null): boolean {
    return this.#all.get(path ?? '')?.before === 'absent'
  }

  /** The changed files that hold a test. Where its runner names no file, or only a package, its name is looked for. */
  holding(test: Named): string[] {
    const { name, file } = test
    if (file !== null && (this.#all.get(file)?.role ?? 'code') !== 'code') return [file]
    const inline = this.#inline.filter(
      ({ path, old, present }) => (keyIn(old, path, test) ?? keyIn(present, path, test)) !== undefined,
    )
    if (inline.length > 0) return inline.map(({ path }) => path)
    const folder = file?.endsWith('.rs') ? posix.dirname(file) : file
    const [leaf = ''] = (name.split(/ > |::/).at(-1) ?? '').split(/[/[]/, 1)
    this.#texts ??= this.files.map(({ path, old, present }) => ({ path, text: `${textIn(old)}\n${textIn(present)}` }))
    return this.#texts
      .filter(({ path, text }) => (!folder || folder === '.' || path.startsWith(`${folder}/`)) && text.includes(leaf))
      .map(({ path }) => path)
  }

  /** The files to show for a test: those that hold it, or else what could have affected it. */
  bearingOn(test: Named & Pick<Tally, 'of'>): string[] {
    const holding = test.of === 'check' ? [] : this.holding(test)
    const others = this.files.length > 0 ? this.files.map(({ path }) => path) : [...this.#all.keys()]
    return (holding.length > 0 ? holding : others).slice(0, MOST_PATHS)
  }

  /** For a test inside a changed source file, which cannot be run in its old form: how its text changed. */
  inlineChange(test: Named): 'same' | 'grew' | 'rewritten' | 'new' | null {
    for (const { path, old, present } of this.#inline) {
      const key = keyIn(present, path, test)
      if (key === undefined) continue
      const [was, is = ''] = [old.get(key), present.get(key)]
      return was === undefined ? 'new' : was === is ? 'same' : onlyGrew(was, is) ? 'grew' : 'rewritten'
    }
    return null
  }
}
