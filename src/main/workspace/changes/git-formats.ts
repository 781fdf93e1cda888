import type { FileMode } from '../../../shared/review.ts'
import type { Environment } from '../../config/home.ts'

/** Git's mode for no file. */
export const noMode = '000000'
export const submoduleMode = '160000'
export const fileModes: Record<string, FileMode | undefined> = { 100644: 'file', 100755: 'executable', 120000: 'link' }

/** Git's id for no object. */
export const noObject = (objectFormat: string): string => '0'.repeat(objectFormat === 'sha256' ? 64 : 40)

/** Gives git these settings without a config file. */
export function environmentWith(settings: [key: string, value: string][]): Environment {
  const named = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ])
  return { ...Object.fromEntries(named), GIT_CONFIG_COUNT: String(settings.length) }
}
