import { readdirSync, readFileSync, realpathSync } from 'node:fs'
import path from 'node:path'
import { attempt } from '../system/attempt.ts'
import { statOf } from '../system/disk.ts'
import { isInside } from '../system/paths.ts'
import type { Guard, Granted } from './backend.ts'

// Runs before every command and asks only for metadata, so the calls are synchronous.
const isFolder = (file: string): boolean => statOf(file)?.isDirectory() ?? false

export function smallFile(file: string): string {
  const stats = statOf(file)
  return (stats?.isFile() && stats.size < 65_536 && attempt(() => readFileSync(file, 'utf8').trim())) || ''
}

const follow = (from: string, pointer: string | undefined): string | undefined =>
  pointer ? attempt(() => realpathSync.native(path.resolve(from, pointer))) : undefined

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

/** A worktree's own entry in the list, without the files that say where its config is. */
function guardsOfEntry(entry: string): Guard[] {
  const pointers = ['commondir', 'gitdir', 'config.worktree'].map((name) => path.join(entry, name))
  return [{ path: entry, kind: 'reopened' }, ...readOnly(...pointers)]
}

function guardsOfWorktreesIn(folder: string, git: string): Guard[] {
  const list = path.join(git, 'worktrees')
  const entries = isFolder(list) ? (attempt(() => readdirSync(list)) ?? []).map((name) => path.join(list, name)) : []
  return entries
    .filter((entry) => isFolder(entry) && isInside(folder, follow(entry, smallFile(path.join(entry, 'gitdir'))) ?? ''))
    .flatMap(guardsOfEntry)
}

export interface GitLayout {
  /** The git folder elsewhere that a linked worktree or a submodule's checkout works on. */
  shared: string | null
  guards: Guard[]
}

function linkedLayout(folder: string): GitLayout {
  const dotGit = path.join(folder, '.git')
  const own = follow(folder, /^gitdir: (.+)$/.exec(smallFile(dotGit))?.[1])
  const alone = { shared: null, guards: readOnly(dotGit) }
  if (!own) return alone
  const at = (name: string): string => path.join(own, name)

  const isWorktree = path.basename(path.dirname(own)) === 'worktrees' && follow(own, smallFile(at('gitdir'))) === dotGit
  const written = /^\s*worktree = (.+)$/m.exec(smallFile(at('config')))?.[1]
  const isSubmodule = follow(own, written?.replaceAll(/\\(["\\])|"/g, '$1')) === folder
  const shared = isWorktree ? path.dirname(path.dirname(own)) : own
  const isRepository = /(^|\/)[^/]*\.(git|bare)($|\/modules\/)/.test(shared) && isFolder(path.join(shared, 'objects'))
  if (!(isWorktree || isSubmodule) || !isRepository) return alone

  return { shared, guards: [...alone.guards, ...guardsOfGitFolder(shared), ...(isWorktree ? guardsOfEntry(own) : [])] }
}

/** The git folder elsewhere that a folder works on. Ask when the user grants it: the agent can write a `.git` file too. */
export function sharedGitFolderOf(folder: string): string | null {
  return statOf(path.join(folder, '.git'))?.isFile() ? linkedLayout(folder).shared : null
}

/** What git needs in order to work in a granted folder, and what must stay as it is while the agent commits. */
export function gitLayoutOf({ path: folder, gitFolder }: Granted): GitLayout {
  // A linked worktree's entry, without its files.
  if (gitFolder && path.dirname(folder) === path.join(gitFolder, 'worktrees'))
    return { shared: gitFolder, guards: [...guardsOfGitFolder(gitFolder), ...guardsOfEntry(folder)] }
  const dotGit = path.join(folder, '.git')
  const stats = statOf(dotGit)
  if (stats?.isFile()) {
    const layout = linkedLayout(folder)
    return layout.shared === gitFolder ? layout : { shared: null, guards: readOnly(dotGit) }
  }
  const git = stats
    ? follow(folder, '.git')
    : statOf(path.join(folder, 'objects')) && statOf(path.join(folder, 'HEAD')) && folder
  return {
    shared: null,
    guards: git && isFolder(git) ? [...guardsOfGitFolder(git), ...guardsOfWorktreesIn(folder, git)] : [],
  }
}
