import { chmod, lstat, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'

/** Goes past faults: a removal that failed may still be at work here, and the next one names what remains. */
async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700).catch(() => {})
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => []))
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name))
}

/** Removes what commands have written, if it is there. Go, for one, makes its cache's folders read-only. */
export async function removeTree(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true, maxRetries: 3 })
  await remove().catch(async () => {
    if ((await lstat(path).catch(() => null))?.isDirectory()) await makeWritable(path)
    await remove()
  })
}
