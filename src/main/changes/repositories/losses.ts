import { join } from 'node:path'
import type { ChangeOf } from '../../../shared/repositories.ts'
import type { FileToKeep } from './kept.ts'
import type { Mirror } from './mirror.ts'
import { differing, holds, type Span } from './record.ts'

const READ_ONLY = 0o100444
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

/** For a span after which git cannot read the repository. */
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

/** The files that bring back what was lost: these paths as they were, and these objects. */
export function filesOf({ span, paths }: Loss, objects: string[], mirror: Mirror): FileToKeep[] {
  const wanted = new Set(paths)
  const left = new Map(span.to.listing.map(([path, stamp]) => [path, stamp]))
  const others = span.from.listing.filter(([path]) => wanted.has(path))
  return [
    ...objects.map((path) => ({ path, mode: READ_ONLY, left: null, source: join(mirror.folder, path) })),
    ...others.map(([path, stamp, mode]) => ({
      path,
      mode,
      left: left.get(path) ?? null,
      source: mirror.copyOf(path, stamp),
    })),
  ]
}
