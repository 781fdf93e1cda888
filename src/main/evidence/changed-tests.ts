import { posix } from 'node:path'
import { blobsOf } from '../changes/snapshots/states.ts'
import { textOf } from '../system/text.ts'
import type { ChangedFile } from './change.ts'
import { inlineTests, keyIn } from './checks/inline-tests.ts'
import type { Run } from './records.ts'
import type { Tally } from './results.ts'

type Named = Pick<Tally, 'name' | 'file'>

const MOST_PATHS = 20
const DEPENDENCIES = /(^|\/)(package\.json|pyproject\.toml|requirements[^/]*\.txt|setup\.(py|cfg))$/
/** Named as a runner would look for it, unlike a helper or a fixture. */
const RUNNABLE = /\.(test|spec)\.[cm]?[jt]sx?$|(^|\/)test_[^/]+\.py$|_test\.py$/

/** Adding to the end of a test cannot make it pass. */
const onlyGrew = (old: string, present = ''): boolean => present.startsWith(old.replace(/\s*\}$/, ''))
const textIn = (bytes: Buffer | null): string => (bytes ? textOf(bytes) : '')
const linesIn = (text: string): string[] => text.split('\n').map((line) => line.trim())
const pathsOf = (files: { path: string }[]): string[] => files.map(({ path }) => path)

export type ChangedTests = ReturnType<typeof changedTests>

/** Where a change touches tests, and which test is in which of those files. `hasInline`: source files may hold some. */
export function changedTests(all: ChangedFile[], hasInline: boolean) {
  const byPath = new Map<string | null, ChangedFile>(all.map((file) => [file.path, file]))
  const files = all.filter(({ role }) => role !== 'code')
  const deleted = all.filter(({ after }) => after === 'absent')
  const deletedBlobs = new Set(blobsOf(deleted.map(({ before }) => before)))
  const inline = all
    .filter(({ role }) => hasInline && role === 'code')
    .map(({ path, old, present }) => ({
      path,
      old: inlineTests(path, textIn(old)),
      present: inlineTests(path, textIn(present)),
    }))
    .filter(({ old, present }) => old.size + present.size > 0)
  let texts: { path: string; text: string }[] | undefined

  /** The changed files that hold a test. Where its runner names no file, or only a package, its name is looked for. */
  function holding(test: Named): string[] {
    const { name, file } = test
    if (file !== null && (byPath.get(file)?.role ?? 'code') !== 'code') return [file]
    const sources = inline.filter(({ path, old, present }) => keyIn(old, path, test) ?? keyIn(present, path, test))
    if (sources.length > 0) return pathsOf(sources)
    const folder = file?.endsWith('.rs') ? posix.dirname(file) : file
    const isNear = (path: string): boolean => !folder || folder === '.' || path.startsWith(`${folder}/`)
    const [leaf = ''] = (name.split(/ > |::/).at(-1) ?? '').split(/[/[]/, 1)
    texts ??= files.map(({ path, old, present }) => ({ path, text: `${textIn(old)}\n${textIn(present)}` }))
    return pathsOf(texts.filter(({ path, text }) => isNear(path) && text.includes(leaf)))
  }

  return {
    all,
    /** The changed tests and settings. */
    files,
    deleted,
    hasCode: all.some(({ role }) => role === 'code' || role === 'both'),
    hasSettings: files.some(({ role }) => role !== 'test'),
    hasTests: files.some(({ role }) => role === 'test'),
    /** It changes tests that were there before, and not only their settings. */
    hasExisting: files.some(({ role, before }) => role === 'test' && before !== 'absent'),
    hasDeletions: files.some(({ after }) => after === 'absent'),
    /** It may have removed a package that the old code needs. */
    hasDependencies: all.some(({ path }) => DEPENDENCIES.test(path)),
    /** The files in which an existing test may have been weakened. */
    doubtful: pathsOf([
      ...files.filter(({ role, before }) => before !== 'absent' || role !== 'test'),
      ...inline.filter(({ old, present }) => [...old].some(([key, text]) => !onlyGrew(text, present.get(key)))),
    ]),
    stateOf: (path: string) => byPath.get(path)?.after,
    isAdded: (path: string | null): boolean => byPath.get(path)?.before === 'absent',
    isEdited: (test: Named): boolean => holding(test).length > 0,

    /** Whether a file is new only in its name. */
    isMoved(path: string | null): boolean {
      const { before, after } = byPath.get(path) ?? {}
      return before === 'absent' && typeof after === 'object' && deletedBlobs.has(after.blob)
    },

    /** The files to show for a test: those that hold it, or else what could have affected it. */
    bearingOn(test: Tally): string[] {
      const own = test.of === 'check' ? [] : holding(test)
      const others = files.length > 0 ? files : all
      return (own.length > 0 ? own : pathsOf(others)).slice(0, MOST_PATHS)
    },

    /** For a test inside a changed source file, which cannot be run in its old form: how its text changed. */
    inlineChange(test: Named): 'same' | 'grew' | 'rewritten' | 'new' | null {
      for (const { path, old, present } of inline) {
        const key = keyIn(present, path, test)
        if (key === undefined) continue
        const [was, is] = [old.get(key), present.get(key)]
        if (was === undefined) return 'new'
        if (was === is) return 'same'
        return onlyGrew(was, is) ? 'grew' : 'rewritten'
      }
      return null
    },
  }
}

/** The existing files of tests that lost something, and that none of these runs names. Empty unless all name files. */
export function unrunTests(change: ChangedFile[], runs: Run[]): string[] {
  const seen = new Set(runs.flatMap(({ tests }) => tests.map(({ file }) => file)))
  if (seen.has(null) || runs.some(({ counted }) => !counted)) return []
  const lost = change.filter(({ path, old, present }) => {
    if (!old || !RUNNABLE.test(path) || seen.has(path)) return false
    if (change.some((other) => other.before === 'absent' && other.present?.equals(old))) return false
    const kept = new Set(linesIn(textIn(present)))
    return linesIn(textIn(old)).some((line) => !kept.has(line))
  })
  return pathsOf(lost)
}
