import { readFileSync, realpathSync, statSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { AccessSettings } from '../config/access-settings.ts'
import { attempt } from '../system/attempt.ts'
import { parseToml, textOf } from '../system/text.ts'
import { narrows, PROJECT_FILE } from './restrictions.ts'

/** One that cannot be read may be meant to. */
function isLimiting(file: string): boolean {
  const stats = attempt(() => statSync(file, { throwIfNoEntry: false }))
  if (!stats?.isFile()) return false
  if (stats.size > limits.message) return true
  return attempt(() => narrows(parseToml(file, textOf(readFileSync(file)), AccessSettings))) ?? true
}

/** The real paths of these folders' own settings that limit the agent, which it must not be able to lift. */
export const limitingFilesIn = (folders: string[]): string[] =>
  [...new Set(folders)]
    .map((folder) => path.join(folder, PROJECT_FILE))
    .filter(isLimiting)
    .flatMap((file) => attempt(() => realpathSync.native(file)) ?? [])

/** Without regard to case, as macOS and Windows find files. */
export function refuseLimiting(patched: string[], limiting: string[]): void {
  const file = limiting.find((each) => patched.some((other) => other.toLowerCase() === each.toLowerCase()))
  if (file) throw new Refusal(`${file} limits what you may do, so only the user can change it.`)
}
