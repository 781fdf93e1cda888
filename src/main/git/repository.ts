import { join, relative, resolve, sep } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Environment } from '../system/environment.ts'
import { isInsideAsWritten } from '../system/paths.ts'
import { systemEnvironment } from '../system/programs.ts'
import { branchOf, lineOf } from './formats.ts'
import { failureIn, type GitCall, tryGit } from './run.ts'

export interface Head {
  /** Null when HEAD is detached. */
  branch: string | null
  /** Null before the first commit. */
  revision: string | null
}

/** The user's repository around a project. */
export interface Repository {
  top: string
  /** The project's place in it: empty, or ending in a slash. */
  prefix: string
  gitFolder: string
  /** What linked worktrees share: objects, config and `info`. */
  commonFolder: string
  index: string
  objectFormat: string
}

/** For commands that look at refs and config alone. They open neither the index nor a file, so no setting runs a program. */
export function lookingAt(cwd: string, environment: Environment): GitCall {
  const { HOME, USERPROFILE, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM } = environment
  const settings = { HOME, USERPROFILE, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM }
  return { cwd, env: { ...systemEnvironment, ...settings, GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' } }
}

/** Inherited from a shell inside another repository's hook, these would point git elsewhere. */
const redirecting = /^GIT_(\w*DIR\w*|WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE)$/

/** For commands that the user asked for, which get the rest of their environment. */
export const withoutRedirects = (environment: Environment): Environment =>
  Object.fromEntries(Object.entries(environment).filter(([name]) => !redirecting.test(name)))

/** Null outside a repository, and where git cannot tell. */
export async function headOf(root: string, environment: Environment = process.env): Promise<Head | null> {
  const call = lookingAt(root, environment)
  try {
    const both = await tryGit(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'], call)
    const [revision = '', ref = ''] = both.stdout.toString().split('\n')
    if (both.code === 0) return { branch: branchOf(ref), revision }
    if (failureIn(both.stderr) === 'no-repository') return null
    const unborn = await tryGit(['symbolic-ref', '-q', 'HEAD'], call)
    return unborn.code === 0 ? { branch: branchOf(lineOf(unborn.stdout)), revision: null } : null
  } catch (error) {
    if (error instanceof Refusal) return null
    throw error
  }
}

/** The commit where HEAD and `revision` parted. */
export async function mergeBaseWith(root: string, revision: string, environment: Environment): Promise<string> {
  const call = lookingAt(root, environment)
  const { code, stdout, stderr } = await tryGit(['merge-base', '--end-of-options', revision, 'HEAD'], call)
  if (code === 0) return lineOf(stdout)
  const said = stderr.trim().replace(/^fatal: /, '') || 'They have no commit in common'
  throw new Refusal(
    `Cannot find where HEAD parted from ${revision}. ${said}. A shallow clone needs that history fetched.`,
  )
}

export async function repositoryOf(root: string, environment: Environment): Promise<Repository> {
  const asked = ['--show-toplevel', '--absolute-git-dir', '--git-common-dir', '--show-object-format']
  const { code, stdout, stderr } = await tryGit(['rev-parse', ...asked], lookingAt(root, environment))
  if (failureIn(stderr) === 'no-repository') throw new Refusal('This folder is not in a git repository.')
  if (code !== 0) throw new Refusal(`git cannot read this repository:\n${stderr.trim()}`)
  const [top = '', gitFolder = '', common = '', objectFormat = ''] = stdout.toString().split('\n')
  if (!isInsideAsWritten(top, root)) throw new Refusal(`This repository's files are elsewhere, in ${top}.`)
  const prefix = relative(top, root).replaceAll(sep, '/')
  return {
    top,
    prefix: prefix && `${prefix}/`,
    gitFolder,
    commonFolder: resolve(root, common),
    index: join(gitFolder, 'index'),
    objectFormat,
  }
}
