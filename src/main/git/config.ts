import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import path from 'node:path'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Environment } from '../system/environment.ts'
import { findProgram } from '../system/programs.ts'
import { configEntries } from './formats.ts'
import { lookingAt } from './repository.ts'
import { runGit, startGit } from './run.ts'

/** Settings that shape what git writes. The rest of the user's config can hold tokens, and stays out of sight. */
const HARMLESS =
  /^((user|author|committer)\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|safecrlf|quotepath|whitespace)|pull\.(rebase|ff)|merge\.conflictstyle|safe\.directory|filter\.lfs\.\w+)$/

/** Reads no file of the work tree and runs nothing that the repository names. */
export async function gitConfigEntries(args: string[], env: Environment): Promise<[string, string][]> {
  if (!findProgram('git')) return []
  const call = { cwd: '/', env, seconds: 5, mostOutput: 1 << 20 }
  const { code, stdout } = await startGit([...args, '--list', '--null'], call)
  return code === 0 ? configEntries(stdout) : []
}

export interface Setting {
  key: string
  value: string
  /** `system`, `global`, `local` or `worktree`. */
  scope: string
  /** Where it is written. */
  file: string
}

export const WITH_ORIGINS = ['config', '--show-scope', '--show-origin']

/** The entries that git lists in `top` when it is asked `WITH_ORIGINS`. */
export const settingsAmong = (listed: [string, string][], top: string): Setting[] =>
  listed.flatMap(([key, value], at) => {
    if (at % 3 !== 2) return []
    const origin = listed[at - 1]?.[0].replace(/^file:/, '') ?? ''
    return { key, value, scope: listed[at - 2]?.[0] ?? '', file: path.resolve(top, origin) }
  })

/** All that the user's git goes by in a repository. */
export async function settingsIn(top: string, env: Environment): Promise<Setting[]> {
  return settingsAmong(configEntries(await runGit([...WITH_ORIGINS, '--list', '--null'], lookingAt(top, env))), top)
}

const quoted = (value: string): string => `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`

export function section(key: string, value: string): string {
  const parts = key.split('.')
  const header = parts.length > 2 ? `${parts[0]} ${quoted(parts.slice(1, -1).join('.'))}` : parts[0]
  return `[${header}]\n\t${parts.at(-1)} = ${quoted(value)}\n`
}

export const gitConfigFolder = (warrantHome: WarrantHome, env: Environment): string =>
  path.join(env['XDG_CONFIG_HOME'] || path.join(warrantHome.user, '.config'), 'git')

/** With --global git reads just one of the two files that it otherwise merges. */
export function globalConfigFiles(warrantHome: WarrantHome, env: Environment): string[] {
  const named = env['GIT_CONFIG_GLOBAL']
  if (named) return [named]
  return [path.join(gitConfigFolder(warrantHome, env), 'config'), path.join(warrantHome.user, '.gitconfig')]
}

/** Writes the global git config that sandboxed commands see, with the user's identity and ignore file. */
export async function writeGitConfig(folder: string, cwd: string, warrantHome: WarrantHome, env: Environment) {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = env
  const bare = { HOME: warrantHome.user, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL }
  const files = globalConfigFiles(warrantHome, env).filter((file) => existsSync(path.resolve(cwd, file)))
  const read = files.map((file) => gitConfigEntries(['-C', cwd, 'config', '--includes', '--file', file], bare))
  const entries = (await Promise.all(read)).flat()

  const excludes =
    entries.findLast(([key]) => key === 'core.excludesfile')?.[1] ??
    path.join(gitConfigFolder(warrantHome, env), 'ignore')
  const ignore = path.join(folder, 'gitignore')
  await writeFile(ignore, await readFile(warrantHome.resolve(warrantHome.user, excludes)).catch(() => ''))

  const config = path.join(folder, 'gitconfig')
  const kept = entries.filter(([key]) => HARMLESS.test(key)).map(([key, value]) => section(key, value))
  await writeFile(config, [...kept, section('core.excludesFile', ignore)].join(''))
  return config
}
