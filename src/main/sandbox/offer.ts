// The grant that Warrant offers when the sandbox has stopped a command.
import { existsSync, realpathSync } from 'node:fs'
import path from 'node:path'
import type { Access, Obstacle } from '../../shared/access.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { ancestorsOf, isInside } from '../system/paths.ts'
import type { Policy } from './backend.ts'

interface Surroundings {
  warrantHome: WarrantHome
  systemFolders: readonly string[]
  policy: Policy
}

/** Below the home folder, these hold a folder for each of many programs. */
const OF_DATA = ['.cache', '.local/share', '.local/state', 'Library/Caches']
export const CROWDED = ['.', '.config', '.local', ...OF_DATA, 'Library', 'Library/Application Support']

export function nearestExisting(file: string): string {
  return existsSync(file) || path.dirname(file) === file ? file : nearestExisting(path.dirname(file))
}

/** Never the home folder or the system. */
function offerOf(
  real: string,
  access: Access,
  { warrantHome, systemFolders, policy }: Surroundings,
): Obstacle['offer'] {
  const hidden = policy.exposures.filter((each) => each.access === 'hidden' && each.path !== warrantHome.user)
  const closed = [...systemFolders, '/proc', '/dev', '/run', ...hidden.map((each) => each.path)]
  const unfit =
    real === '/tmp' ||
    CROWDED.some((name) => isInside(real, path.join(warrantHome.user, name))) ||
    closed.some((folder) => isInside(folder, real))
  return unfit ? null : { path: real, access }
}

/** The least that would help: the path itself, or else its nearest folder. */
export const narrowest = (file: string, access: Access, around: Surroundings): Obstacle['offer'] =>
  offerOf(realpathSync(nearestExisting(file)), access, around)

/**
 * A program's own folder in the user's home, which it wanted to write in. What it names there is often temporary, and
 * only the first of many. The path comes from the names alone, so the model learns nothing of the disk from it.
 */
export function ownFolderOf(file: string, makesFolder: boolean, around: Surroundings) {
  const inHome = (names: string[], folder: string): boolean =>
    names.some((name) => path.join(around.warrantHome.user, name) === folder)
  const own = [file, ...ancestorsOf(file)].find((each) => inHome(CROWDED, path.dirname(each)))
  if (!own || inHome(CROWDED, own) || !/^(\.|Library\/)/.test(path.relative(around.warrantHome.user, own))) return null
  // Elsewhere a folder can hold credentials, so only a program that sets itself up there is offered all of it.
  if (!makesFolder && !(own !== file && inHome(OF_DATA, path.dirname(own)))) return null
  const there = nearestExisting(own)
  return { path: own, offer: offerOf(path.join(realpathSync(there), path.relative(there, own)), 'write', around) }
}
