import { existsSync } from 'node:fs'
import path from 'node:path'
import type { Environment } from '../environment.ts'

/** A folder's variable, then the way down from it. */
type Place = [string, ...string[]]

/** Never PATH or the working folder, where a project could supply a program of the same name. */
export function firstInstalled(env: Environment, places: Place[]): string | null {
  const files = places.map(([variable, ...rest]) => {
    const folder = env[variable] ?? ''
    return path.isAbsolute(folder) ? path.join(folder, ...rest) : null
  })
  return files.find((file) => file && existsSync(file)) ?? null
}

const GIT_FOLDERS: Place[] = [
  ['ProgramFiles', 'Git'],
  ['ProgramFiles(x86)', 'Git'],
  ['LOCALAPPDATA', 'Programs/Git'],
  ['USERPROFILE', 'scoop/apps/git/current'],
]

/** `bin` comes first, because the bash there puts git and the usual tools on PATH. */
export function findInGitForWindows(name: string, env: Environment): string | null {
  const places = GIT_FOLDERS.flatMap((git) => ['bin', 'usr/bin'].map((bin): Place => [...git, bin, `${name}.exe`]))
  return firstInstalled(env, places)
}
