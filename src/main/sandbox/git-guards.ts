import { lstatSync, readdirSync, readFileSync, realpathSync, type Stats } from 'node:fs'
import path from 'node:path'
import type { Guard } from './backend.ts'
import { isInside } from './paths.ts'

// Runs before every command and asks only for metadata, so the calls are synchronous.
function attempt<Value>(look: () => Value): Value | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}
const statOf = (file: string): Stats | undefined => attempt(() => lstatSync(file, { throwIfNoEntry: false }))
const isFolder = (file: string): boolean => statOf(file)?.isDirectory() ?? false

function smallFile(file: string): string {
  const stats = statOf(file)
  return (stats?.isFile() && stats.size < 65_536 && attempt(() => readFileSync(file, 'utf8').trim())) || ''
}

const follow = (from: string, pointer: string | undefined): string | undefined =>
  pointer ? attempt(() => realpathSync(path.resolve(from, pointer))) : undefined

function readOnly(...files: string[]): Guard[] {
  // A link cannot be mounted over, so what it leads to is guarded instead.
  return files.flatMap((file) => follow('/', file) ?? []).map((real) => ({ path: real, kind: 'read-only' }))
}

/** The folders on the way to a submodule's git folder are pinned too, or it could be moved aside with them. */
function guardsOfModules(folder: string, depth = 0): Guard[] {
  if (!isFolder(folder) || depth > 8) return []
  if (depth > 0 && statOf(path.join(folder, 'HEAD'))?.isFile()) return guardsOfGitFolder(folder)
  const names = attempt(() => readdirSync(folder)) ?? []
  const below = names.flatMap((name) => guardsOfModules(path.join(folder, name), depth + 1))
  return below.length > 0 ? [{ path: folder, kind: 'pinned' }, ...below] : []
}

function guardsOfGitFolder(git: string): Guard[] {
  const at = (name: string): string => path.join(git, name)
  return [
    { path: git, kind: 'pinned' },
    ...(statOf(at('hooks')) ? readOnly(at('hooks')) : [{ path: at('hooks'), kind: 'absent' } satisfies Guard]),
    // Git would prune the worktrees that the sandbox cannot see.
    ...readOnly(at('config'), at('config.worktree'), at('worktrees')),
    ...guardsOfModules(at('modules')),
  ]
}

export interface GitLayout {
  /** The git folder elsewhere that a linked worktree or a submodule's checkout works on. */
  shared: string | null
  guards: Guard[]
}

/**
 * The agent can write a `.git` file that points anywhere, so the other end counts only when it lies beyond the
 * agent's reach and points back.
 */
function linkedLayout(folder: string, writable: string[]): GitLayout {
  const dotGit = path.join(folder, '.git')
  const own = follow(folder, /^gitdir: (.+)$/.exec(smallFile(dotGit))?.[1])
  const alone = { shared: null, guards: readOnly(dotGit) }
  if (!own) return alone
  const at = (name: string): string => path.join(own, name)

  const isWorktree = path.basename(path.dirname(own)) === 'worktrees' && follow(own, smallFile(at('gitdir'))) === dotGit
  const isSubmodule = follow(own, /^\s*worktree = (.+)$/m.exec(smallFile(at('config')))?.[1]) === folder
  const shared = isWorktree ? path.dirname(path.dirname(own)) : own
  const forgeable = writable.some((root) => isInside(root, own) && !isInside(root, shared))
  if (!(isWorktree || isSubmodule) || forgeable || !isFolder(path.join(shared, 'objects'))) return alone

  const entry: Guard[] = isWorktree
    ? [{ path: own, kind: 'reopened' }, ...readOnly(at('commondir'), at('gitdir'), at('config.worktree'))]
    : []
  return { shared, guards: [...alone.guards, ...guardsOfGitFolder(shared), ...entry] }
}

/** What git needs in order to work in a granted folder, and what must stay as it is while the agent commits. */
export function gitLayoutOf(folder: string, writable: string[]): GitLayout {
  const dotGit = path.join(folder, '.git')
  const stats = statOf(dotGit)
  if (stats?.isFile()) return linkedLayout(folder, writable)
  const git = stats
    ? follow(folder, '.git')
    : statOf(path.join(folder, 'objects')) && statOf(path.join(folder, 'HEAD')) && folder
  return { shared: null, guards: git && isFolder(git) ? guardsOfGitFolder(git) : [] }
}
