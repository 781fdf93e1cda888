import { existsSync } from 'node:fs'
import { lstat, readFile } from 'node:fs/promises'
import path from 'node:path'
import { runErrand } from '../sandbox/errands/run.ts'
import { gitConfigEntries } from '../sandbox/git-config.ts'
import { program, systemEnvironment } from '../sandbox/programs.ts'
import { fields } from './formats.ts'

/** All that `git init`, `git clone` and everyday work put into a repository's config. None of it names a program. */
const INERT =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|worktree|sparsecheckout\w*)|user\.(name|email)|remote\..+\.(url|fetch|promisor|partialclonefilter|tagopt)|branch\..+\.(remote|merge|rebase)|submodule\..*(url|active)|extensions\.(objectformat|refstorage|worktreeconfig)|init\.defaultbranch|pull\.rebase|commit\.gpgsign|lfs\.repositoryformatversion)$/

const RUNS =
  /^(core\.(fsmonitor|hookspath|pager|editor|sshcommand|askpass)$|(filter|include|includeif|pager)\.|diff\.(external|.+\.(textconv|command))$)/

const WATCHED =
  '-xdev ( -name config -o -name config.worktree -o -name commondir -o -name hooks -o -path */hooks/* ) ! -type d ! -name *.sample'

/** Change times cannot be set back, unlike modification times. */
async function changedSince(marker: string, folders: string[]): Promise<string[]> {
  const argv = [program('find'), ...folders, ...WATCHED.split(' '), '-cnewer', marker, '-print0']
  // find fails on any folder that it cannot read; what it did find still counts.
  const { stdout } = await runErrand({ argv, cwd: '/', env: systemEnvironment, seconds: 20, mostOutput: 16 << 20 })
  return fields(stdout)
}

const isGitFolder = (folder: string): boolean =>
  existsSync(path.join(folder, 'HEAD')) && ['objects', 'commondir'].some((name) => existsSync(path.join(folder, name)))

async function dangerIn(file: string): Promise<string | null> {
  const folder = path.dirname(file)
  if (path.basename(folder) === 'hooks' && isGitFolder(path.dirname(folder))) return `${file} is a hook`
  // A repository can be put together over several turns, so a config that names a program counts wherever it lies.
  if (!isGitFolder(folder)) return path.basename(file) === 'config' ? settingsIn(file, (key) => RUNS.test(key)) : null
  // What a link leads to can change later, unnoticed.
  if ((await lstat(file).catch(() => null))?.isSymbolicLink()) return `${file} is a link`
  switch (path.basename(file)) {
    case 'hooks':
      return null
    case 'commondir': {
      const ordinary =
        path.basename(path.dirname(folder)) === 'worktrees' &&
        (await readFile(file, 'utf8').catch(() => '')).trim() === '../..'
      return ordinary ? null : `${file} points git at another config`
    }
    default:
      return settingsIn(file, (key) => !INERT.test(key))
  }
}

async function settingsIn(file: string, suspect: (key: string) => boolean): Promise<string | null> {
  if (!(await lstat(file).catch(() => null))?.isFile()) return null
  const keys = (await gitConfigEntries(['-C', '/', 'config', '--file', file], {})).map(([key]) => key).filter(suspect)
  return keys.length > 0 ? `${file} sets ${[...new Set(keys)].join(', ')}` : null
}

/**
 * Finds what appeared since `marker` was written and could make the user's own git run a program: the sandbox
 * cannot guard files that do not exist yet. `guarded` files were out of its reach, so a change there is the user's.
 */
export async function auditGit(
  marker: string,
  folders: string[],
  guarded: (file: string) => boolean,
): Promise<string[]> {
  if (folders.length === 0) return []
  const dangers: string[] = []
  for (const file of await changedSince(marker, folders)) {
    const danger = guarded(file) ? null : await dangerIn(file)
    if (danger) dangers.push(danger)
  }
  return dangers
}
