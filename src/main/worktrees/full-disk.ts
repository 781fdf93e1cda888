import { glob, lstat, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { failureOf } from '../git/run.ts'

class FullDisk extends Refusal {}

export function namingFullDisk(error: unknown): never {
  if (failureOf(error) !== 'disk-full') throw error
  throw new FullDisk('The disk is full, so git cannot write. Free some space, and try again.')
}

const isFullDisk = (error: unknown): boolean =>
  error instanceof FullDisk || (error instanceof Error && isFullDisk(error.cause))

/** Git leaves behind the object that it could not finish, which would keep the disk full. */
export async function writingObjects<Result>(objects: string, write: () => Promise<Result>): Promise<Result> {
  // File times can lag behind the clock.
  const since = Date.now() - 1000
  try {
    return await write()
  } catch (error) {
    if (isFullDisk(error)) {
      for await (const name of glob('{,*/}tmp_*', { cwd: objects })) {
        const stats = await lstat(join(objects, name)).catch(() => null)
        if (stats?.isFile() && stats.mtimeMs >= since) await rm(join(objects, name), { force: true })
      }
    }
    throw error
  }
}
