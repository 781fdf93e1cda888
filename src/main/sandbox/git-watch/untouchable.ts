// What git's settings name, beyond the git folder itself.
import { existsSync, mkdirSync } from 'node:fs'
import type { GitSettings, GitSetup } from '../../git/settings.ts'
import { attempt } from '../../system/attempt.ts'
import { isInside } from '../../system/paths.ts'
import type { Granted } from '../backend.ts'
import { gitLayoutOf } from '../git-guards.ts'
import { covers } from '../policy.ts'

/** The hooks folders and included files, within these grants, that commands and patches must leave alone. */
export async function untouchable(settings: GitSettings, grants: Granted[]) {
  const writable = grants.filter(({ access }) => access === 'write')
  const submodules = writable
    .flatMap((grant) => gitLayoutOf(grant).guards)
    .filter(({ kind, path }) => kind === 'pinned' && path.includes('/modules/') && existsSync(`${path}/HEAD`))
  const setups = await Promise.all([...writable, ...submodules].map(({ path }) => settings.at(path)))
  const untracked = (of: (setup: GitSetup) => string[]): string[] =>
    setups
      .flatMap((setup) => of(setup).filter((file) => !setup.tracked.includes(file)))
      .filter((path) => covers(writable, { path, access: 'write' }))
      .filter((path) => !writable.some((grant) => isInside(path, grant.path)))
  const folders = untracked(({ hooksPath }) => (hooksPath ? [hooksPath] : []))
  return { folders, all: [...folders, ...untracked(({ included }) => included)] }
}

/** Only what exists can be guarded together with the folders above it. Returns what does. */
export async function makeGuardable(settings: GitSettings, grants: Granted[]): Promise<string[]> {
  const { folders, all } = await untouchable(settings, grants)
  // Where that fails, what a command puts there instead is disarmed afterwards.
  for (const folder of folders) attempt(() => mkdirSync(folder, { recursive: true }))
  return all.filter((file) => existsSync(file))
}
