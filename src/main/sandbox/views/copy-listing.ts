import fs from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'

const GB = 1024 ** 3
/** Of the project, and of its tools' cache, each. */
const COPY_LIMITS = { files: 200_000, bytes: 4 * GB }

export interface CopyListing {
  /** The latest time at which a file was modified, the future aside. */
  newest: number
  files: string[]
  links: string[]
}

/** Lists what a copy would hold, and refuses as soon as that is too much. */
export async function listForCopy(root: string, hidden: string[], signal: AbortSignal): Promise<CopyListing> {
  const found: CopyListing = { newest: 0, files: [], links: [] }
  const folders = [root]
  let bytes = 0
  const tooLarge = (size: string): Refusal =>
    new Refusal(`A private view needs a copy on this system, and ${root} holds more than ${size}.`)

  for (const folder of folders) {
    signal.throwIfAborted()
    // What cannot be read is named by the copying.
    const names = hidden.includes(folder) ? [] : await fs.readdir(folder).catch(() => [])
    if (names.length + folders.length + found.files.length + found.links.length > COPY_LIMITS.files)
      throw tooLarge(`${COPY_LIMITS.files.toLocaleString('en')} files`)
    await Promise.all(
      names.map(async (name) => {
        const file = path.join(folder, name)
        const stats = await fs.lstat(file).catch(() => null)
        if (stats?.isDirectory()) folders.push(file)
        else if (stats?.isSymbolicLink()) found.links.push(file)
        else if (stats?.isFile()) {
          found.files.push(file)
          bytes += stats.size
          if (stats.mtimeMs <= Date.now()) found.newest = Math.max(found.newest, stats.mtimeMs)
        }
      }),
    )
    if (bytes > COPY_LIMITS.bytes) throw tooLarge(`${COPY_LIMITS.bytes / GB} GB`)
  }
  return found
}
