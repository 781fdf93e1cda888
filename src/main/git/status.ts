import { byPath } from '../system/paths.ts'
import { fields, noMode, submoduleMode, terminated } from './formats.ts'
import type { Git } from './run.ts'

/** A path that may differ between HEAD and the work tree. Modes are git's, with `noMode` for no file. */
export interface StatusEntry {
  /** Relative to the repository. */
  path: string
  headMode: string
  headBlob: string
  /** Null for an untracked file, whose mode git does not give. */
  workMode: string | null
}

/** Where each kind of record has HEAD's mode, the work tree's mode, HEAD's blob and the path. In a conflict HEAD is "ours". */
const columns: Record<string, [number, number, number, number]> = { 1: [3, 5, 6, 8], u: [4, 6, 8, 10] }

/** Sorted by path. Submodules and nested repositories are left out: their files are not this repository's. */
export async function statusOf(git: Git, prefix: string): Promise<StatusEntry[]> {
  const options = ['--porcelain=v2', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all']
  const entries = new Map<string, StatusEntry>()
  for (const record of fields(await git(['status', ...options, '--', prefix || '.']))) {
    const words = record.split(' ')
    const places = columns[record.charAt(0)]
    if (places) {
      const [headMode = '', workMode = '', headBlob = ''] = places.map((place) => words[place])
      const path = words.slice(places[3]).join(' ')
      if (headMode !== submoduleMode && workMode !== submoduleMode)
        entries.set(path, { path, headMode, headBlob, workMode })
    } else if (record.startsWith('?') && !record.endsWith('/')) {
      // A file that was only taken out of the index has been listed already, as deleted.
      const path = record.slice(2)
      entries.set(path, { headMode: noMode, headBlob: '', ...entries.get(path), path, workMode: null })
    }
  }
  return [...entries.values()].sort(byPath)
}

export const committedOf = ({ headMode, headBlob }: StatusEntry): string =>
  headMode === noMode ? '' : `${headMode} ${headBlob}`

/** Those that the rules ignore, whether or not they are tracked. */
export async function ignoredAmong(git: Git, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set()
  // Without the dot, a leading colon would have a meaning.
  const input = terminated(paths.map((path) => `./${path}`))
  const said = await git(['check-ignore', '--no-index', '-z', '--stdin'], { input, mayFindNothing: true })
  return new Set(fields(said).map((path) => path.slice(2)))
}
