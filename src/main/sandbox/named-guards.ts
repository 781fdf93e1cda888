// Guards on what git's settings name, beyond the git folder itself.
import { existsSync, mkdirSync } from 'node:fs'
import path from 'node:path'
import type { GitSettings, GitSetup } from '../git/settings.ts'
import { ancestorsOf, isInside } from '../system/paths.ts'
import type { Granted, Guard, Policy } from './backend.ts'
import { gitLayoutOf } from './git-guards.ts'
import { accessTo, covers } from './policy.ts'

/** The hooks folders and included files, within these grants, that commands and patches must leave alone. */
export async function untouchable(
  settings: GitSettings,
  grants: Granted[],
): Promise<{ folders: string[]; files: string[] }> {
  const writable = grants.filter(({ access }) => access === 'write')
  const submodules = writable
    .flatMap((grant) => gitLayoutOf(grant).guards)
    .filter(({ kind, path: git }) => kind === 'pinned' && git.includes('/modules/') && existsSync(`${git}/HEAD`))
  const setups = await Promise.all([...writable, ...submodules].map(({ path: folder }) => settings.at(folder)))
  const untracked = (of: (setup: GitSetup) => string[]): string[] =>
    setups
      .flatMap((setup) => of(setup).filter((file) => !setup.tracked.includes(file)))
      .filter((file) => covers(writable, { path: file, access: 'write' }))
      .filter((file) => !writable.some((grant) => isInside(file, grant.path)))
  return {
    folders: untracked(({ hooksPath }) => (hooksPath ? [hooksPath] : [])),
    files: untracked(({ included }) => included),
  }
}

/** What `withGuards` is to add to a command's policy. */
export async function guardsFor(settings: GitSettings, grants: Granted[]): Promise<Guard[]> {
  const { folders, files } = await untouchable(settings, grants)
  for (const folder of folders.filter((each) => !existsSync(each))) {
    try {
      // Only what exists can be guarded together with the folders above it.
      mkdirSync(folder, { recursive: true })
    } catch {
      // What a command puts there instead is disarmed afterwards.
    }
  }
  return [...folders, ...files].filter((file) => existsSync(file)).map((file) => ({ path: file, kind: 'read-only' }))
}

/** Adds guards to a policy, and pins the folders above them, with which they could be moved aside. */
export function withGuards(policy: Policy, wanted: Guard[]): Policy {
  const isOpen = (file: string): boolean => accessTo(policy.exposures, file) === 'write'
  const added = wanted.filter((guard) => isOpen(guard.path))
  if (added.length === 0) return policy
  const { pinned = [], rest = [] } = Object.groupBy(policy.guards, ({ kind }) => (kind === 'pinned' ? kind : 'rest'))
  const above = added.flatMap((guard) => ancestorsOf(guard.path)).filter((folder) => isOpen(path.dirname(folder)))
  const pins = [...new Set([...pinned.map((pin) => pin.path), ...above])].toSorted((a, b) => a.length - b.length)
  return { ...policy, guards: [...pins.map((pin): Guard => ({ path: pin, kind: 'pinned' })), ...rest, ...added] }
}
