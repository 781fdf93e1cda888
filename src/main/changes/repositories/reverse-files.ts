import { existsSync, lstatSync, realpathSync } from 'node:fs'
import { mkdir, rename } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { stampOf } from '../../system/disk.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { type KeptFile, writeFiles } from './kept.ts'

const OBJECT = /^(lfs\/|annex\/)?objects\/(?!info\/)/
/** Git ignores a pack until it has an index, and a folder until it has HEAD. */
const LAST = /\.idx$|^HEAD$/

/** A command may have put a link where a folder was, and an undo writes outside the sandbox. */
export function refuseLinksTo(folder: string): void {
  if (!lstatSync(folder, { throwIfNoEntry: false })) return refuseLinksTo(dirname(folder))
  if (!existsSync(folder) || realpathSync.native(folder) !== folder) throw new Refusal(`${folder} is a link now.`)
}

export async function moveGitFolder(from: string, to: string, preview: boolean): Promise<void> {
  for (const folder of [from, to]) refuseLinksTo(folder)
  if (existsSync(to)) throw new Refusal(`There is another repository in ${dirname(to)} now.`)
  if (preview) return
  await mkdir(dirname(to), { recursive: true })
  await rename(from, to)
}

/** Those whose place is empty, or holds what the turn left there. */
export function missingOf(gitFolder: string, files: KeptFile[]): KeptFile[] {
  const missing = files.filter(({ path, left }) => {
    const stats = lstatSync(join(gitFolder, path), { throwIfNoEntry: false })
    return !stats || stampOf(stats) === left
  })
  for (const folder of new Set(missing.map(({ path }) => dirname(join(gitFolder, path))))) refuseLinksTo(folder)
  return missing
}

export const isObject = ({ path }: KeptFile): boolean => OBJECT.test(path)

/** Objects come first, so that no ref ever names one that is not there. */
export async function putBack(snapshots: SnapshotRepository, gitFolder: string, files: KeptFile[]): Promise<void> {
  const rank = (file: KeptFile): number => (isObject(file) ? 0 : 2) + (LAST.test(file.path) ? 1 : 0)
  const stages = Map.groupBy(files, rank)
  for (const stage of [0, 1, 2, 3]) await writeFiles(snapshots, gitFolder, stages.get(stage) ?? [])
}
