import { delimiter, isAbsolute } from 'node:path'
import { isInsideAsWritten } from './paths.ts'
import { followLinks, linkTargetAt, realPathOf } from './real-path.ts'

/** Whether an agent could change what a path names. Every link on the way counts, since it could be pointed elsewhere. */
export async function isWithinReach(path: string, writable: string[]): Promise<boolean> {
  const passed = [path, await realPathOf(path).catch(() => path)]
  // Where the walk cannot go on, no program can be started either.
  await followLinks(path, (step) => {
    passed.push(step)
    return linkTargetAt(step)
  }).catch(() => {})
  return passed.some((step) => writable.some((folder) => isInsideAsWritten(folder, step)))
}

/** The folders of a PATH in which no agent can plant a program, for what Warrant starts outside the sandbox. */
export async function trustedFolders(PATH: string | undefined, writable: string[]): Promise<string[]> {
  const folders: string[] = []
  for (const folder of PATH?.split(delimiter) ?? [])
    if (isAbsolute(folder) && !(await isWithinReach(folder, writable))) folders.push(folder)
  return folders
}
