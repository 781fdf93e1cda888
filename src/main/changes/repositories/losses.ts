import type { ChangeOf } from '../../../shared/repositories.ts'
import type { Backup } from './backup.ts'
import type { FileToKeep } from './kept.ts'
import { differing, holds, type Span } from './record.ts'

const SETTINGS = /^(config|shallow|info\/(exclude|attributes|sparse-checkout)|objects\/info\/alternates|hooks\/.+)$/
/** Git itself never deletes these. What lies above the git folder is a checkout's `.git` file. */
const LASTING = /^(config|info\/(exclude|attributes)|objects\/info\/alternates|\.\.\/.+)$/
const HOOK = /^hooks\/(?!.*\.sample$)/

/** What befell a repository's own files, beyond what git does to them. */
export interface Loss {
  how: ChangeOf<'repository-lost'>['how']
  /** Nothing of what it held can be relied on any more. */
  total: boolean
  span: Span
  paths: string[]
}

/** For a span after which git cannot read the repository, or finds one of another kind. */
export function ruinIn(span: Span): Loss {
  const remains = span.to.listing.some(([path]) => /^(HEAD$|packed-refs$|refs\/|reftable\/)/.test(path))
  return { how: remains ? 'damaged' : 'deleted', total: true, span, paths: differing(span.from, span.to) }
}

/** For a span after which it can. */
export function lossIn(span: Span): Loss | null {
  const { from, to } = span
  const changed = differing(from, to)
  if (from.identity !== to.identity && changed.includes('config'))
    return { how: 'replaced', total: true, span, paths: changed.filter((path) => SETTINGS.test(path)) }
  const [had, has] = [new Set(from.listing.map(([path]) => path)), new Set(to.listing.map(([path]) => path))]
  const lost = changed.filter((path) => had.has(path) && (HOOK.test(path) || (LASTING.test(path) && !has.has(path))))
  if (lost.length === 0) return null
  // A linked worktree that was removed needs its place in the git folder back too.
  const ofRemovedWorktree = (path: string): boolean => {
    const entry = /^worktrees\/[^/]+/.exec(path)?.[0]
    return entry !== undefined && !holds(to, `${entry}/HEAD`)
  }
  const entries = lost.some((path) => path.startsWith('../')) ? changed.filter(ofRemovedWorktree) : []
  return { how: 'damaged', total: false, span, paths: [...lost, ...entries] }
}

/** Each file as it was before it was first lost. After a total loss the files are another repository's. */
export function filesOf(losses: Loss[], backup: Backup): FileToKeep[] {
  const files = new Map<string, FileToKeep>()
  for (const { span, paths, total } of losses) {
    const wanted = new Set(paths)
    const left = new Map(span.to.listing.map(([path, stamp]) => [path, stamp]))
    for (const [path, stamp, mode] of span.from.listing.filter(([each]) => wanted.has(each))) {
      const file = files.get(path) ?? { path, mode, source: backup.copyOf(path, stamp) }
      files.set(path, { ...file, left: left.get(path) ?? null })
    }
    if (total) break
  }
  return [...files.values()]
}
