import { createHash } from 'node:crypto'
import { mkdir, writeFile } from 'node:fs/promises'
import path from 'node:path'
import type { Image } from '../store/history.ts'

/** A copy among the thread's images, so that the history stays as it was when the source changes. */
export async function keepImage(
  folder: string,
  bytes: Buffer,
  { ext, mime }: { ext: string; mime: string },
): Promise<Image> {
  const file = `${createHash('sha256').update(bytes).digest('hex').slice(0, 32)}.${ext}`
  await mkdir(folder, { recursive: true })
  await writeFile(path.join(folder, file), bytes, { mode: 0o600 })
  return { file, mime }
}
