import path from 'node:path'
import type { Access, Mode } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { Granted } from '../sandbox/backend.ts'
import { gitLayoutOf } from '../sandbox/git-guards.ts'
import { covers } from '../sandbox/policy.ts'
import { isInside } from '../system/paths.ts'

export interface Bounds {
  mode: Mode
  /** Plan mode is why it is read-only. */
  planning?: boolean
  grants: Granted[]
  /** Warrant's own data, which a grant of a folder around it does not include. */
  privateFolder: string
}

/** Also the spellings that macOS and Windows take for the same folder. */
const GIT_FOLDER = /^(\.git[. ]*|git~1)$/i

function isGits(real: string, grants: Granted[]): boolean {
  if (real.split(path.sep).some((name) => GIT_FOLDER.test(name.replace(/\p{Cf}/gu, '')))) return true
  return grants.some((grant) => gitLayoutOf(grant).guards.some((guard) => isInside(guard.path, real)))
}

export function isGranted({ grants, privateFolder }: Bounds, real: string, access: Access): boolean {
  const reaching = grants.filter((grant) => !isInside(privateFolder, real) || isInside(privateFolder, grant.path))
  return covers(reaching, { path: real, access })
}

export const notGranted = (folder: string): Refusal =>
  new Refusal(`${folder} is not granted. Open the folder again to grant it.`)

/** The check that everything passes which Warrant itself reads or writes for the model. Links must be resolved. */
export function checkPath(bounds: Bounds, real: string, access: Access): void {
  if (access === 'write' && bounds.mode === 'read-only')
    throw new Refusal(
      `this thread is in ${bounds.planning ? 'plan mode, and read-only until propose_plan is approved' : 'read-only mode'}, so no file can be changed.`,
    )
  if (bounds.mode !== 'full-access' && !isGranted(bounds, real, access)) {
    const why = isGranted(bounds, real, 'read') ? 'is granted for reading only' : 'is outside the granted folders'
    throw new Refusal(`${real} ${why}. If the task needs it, ask with request_access.`)
  }
  if (access === 'write' && isGits(real, bounds.grants)) {
    throw new Refusal(`${real} is one of git's own files, such as its hooks and config, which cannot be patched.`)
  }
}
