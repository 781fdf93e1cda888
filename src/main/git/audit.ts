import { existsSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs'
import path from 'node:path'
import { codeOf } from '../../shared/errors.ts'
import { attempt } from '../system/attempt.ts'
import { statOf } from '../system/disk.ts'
import { program, systemEnvironment } from '../system/programs.ts'
import { runSubprocess } from '../system/subprocess/run.ts'
import type { Setting } from './config.ts'
import { fields } from './formats.ts'
import type { GitSetup } from './settings.ts'

/** All that `git init`, `git clone` and everyday work put into a repository's config. None of it names a program. */
const INERT = [
  /^core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|worktree)$/,
  /^core\.(autocrlf|eol|safecrlf|quotepath|whitespace|longpaths|untrackedcache|excludesfile|sparsecheckout\w*)$/,
  /^remote\..+\.(url|pushurl|fetch|push|mirror|prune|promisor|partialclonefilter|tagopt|gh-resolved)$/,
  /^branch\..+\.(remote|pushremote|merge|rebase|description|[\w-]+-merge-base)$/,
  /^(user\.(name|email)|submodule\..*(url|active)|extensions\.(objectformat|refstorage|worktreeconfig))$/,
  /^(init\.defaultbranch|pull\.(rebase|ff)|push\.(default|autosetupremote)|(commit|tag)\.gpgsign|gc\.auto)$/,
  /^((color|advice|index|rerere)\..+|merge\.(ff|conflictstyle)|fetch\.prune|lfs\.(repositoryformatversion|.+\.access))$/,
]

export const isInert = ({ key, value }: Setting): boolean =>
  INERT.some((keys) => keys.test(key)) ||
  (key.startsWith('alias.') && /^[a-z-]+$/.test(value)) ||
  (key.startsWith('filter.lfs.') && /^(true|git-lfs (filter-process|(clean|smudge) -- %f))$/.test(value))

const HOOKS = new Set(
  `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
  pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update
  reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman p4-changelist
  p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`.split(/\s+/),
)

const LARGEST_READ = 1024 * 1024

/** A file through which git could run a program. A `pointer` is a link or a `commondir`, which leads git elsewhere. */
export type Finding = { file: string; stats: Stats } & (
  | { kind: 'hook' | 'pointer' }
  | { kind: 'config'; settings: Setting[] }
)

/** A link's target, or a file's bytes. Null for what is neither, or too large. */
export function contentOf({ file, stats }: Pick<Finding, 'file' | 'stats'>): Buffer | null {
  if (stats.isSymbolicLink()) return attempt(() => readlinkSync(file, 'buffer')) ?? null
  return stats.isFile() && stats.size <= LARGEST_READ ? (attempt(() => readFileSync(file)) ?? null) : null
}

export const mayMatterToGit = (file: string): boolean =>
  HOOKS.has(path.basename(file)) || /^(config(\.worktree)?|commondir)$/.test(path.basename(file))

const isGitFolder = (folder: string): boolean =>
  ['objects', 'commondir'].some((name) => existsSync(path.join(folder, name)))

/** The folders in which git would find a repository of their own: work trees, and git folders by any other name. */
export async function repositoriesIn(folders: string[], { inPackages }: { inPackages: boolean }): Promise<string[]> {
  if (folders.length === 0) return []
  const tests = `-xdev ${inPackages ? '' : '-name node_modules -prune -o '}( -name HEAD -o -name .git ) -print0`
  const argv = [program('find'), ...folders, ...tests.split(' ')]
  // find fails on any folder that it cannot read; what it did find still counts.
  const { stdout } = await runSubprocess({ argv, cwd: '/', env: systemEnvironment, seconds: 20, mostOutput: 16 << 20 })
  const found = fields(stdout).flatMap((file) => {
    const folder = path.dirname(file)
    return path.basename(file) === '.git' || (path.basename(folder) !== '.git' && isGitFolder(folder)) ? folder : []
  })
  return [...new Set(found)]
}

/** The hooks in a folder that git would run. */
export function hooksIn(folder: string): Finding[] {
  let names: string[]
  try {
    names = readdirSync(folder).filter((name) => HOOKS.has(name))
  } catch (error) {
    // Git needs no listing to find them.
    names = codeOf(error) === 'EACCES' ? [...HOOKS] : []
  }
  return names.flatMap((name): Finding[] => {
    const file = path.join(folder, name)
    const stats = statOf(file)
    const runs = stats && !stats.isDirectory() && (stats.mode & 0o111 || process.platform === 'win32')
    return runs ? [{ kind: 'hook', file, stats }] : []
  })
}

function pointerAt(file: string): Finding[] {
  const stats = statOf(file)
  if (!stats) return []
  const leadsAway = (): boolean =>
    path.basename(path.dirname(path.dirname(file))) !== 'worktrees' ||
    contentOf({ file, stats })?.toString().trim() !== '../..'
  const points = stats.isSymbolicLink() || (path.basename(file) === 'commondir' && leadsAway())
  return points ? [{ kind: 'pointer', file, stats }] : []
}

/** What could make the user's git run a program in one repository. A file comes before those that it leads git to. */
export function findingsIn({ gitFolder, commonFolder, settings, hooksPath, tracked }: GitSetup): Finding[] {
  const own = settings.filter((setting) => /^(local|worktree)$/.test(setting.scope) && !isInert(setting))
  const configs = [...Map.groupBy(own, ({ file }) => file)].flatMap(([file, written]): Finding[] => {
    const stats = statOf(file)
    return stats?.isFile() && !tracked.includes(file) ? [{ kind: 'config', file, stats, settings: written }] : []
  })
  const hooks = path.join(commonFolder, 'hooks')
  return [
    ...['commondir', 'config.worktree'].flatMap((name) => pointerAt(path.join(gitFolder, name))),
    ...[path.join(commonFolder, 'config'), hooks].flatMap(pointerAt),
    ...configs,
    ...(statOf(hooks)?.isDirectory() ? hooksIn(hooks) : []),
    ...(hooksPath && hooksPath !== hooks && !tracked.includes(hooksPath) ? hooksIn(hooksPath) : []),
  ]
}
