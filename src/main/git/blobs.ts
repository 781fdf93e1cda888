import { batchedBlobs, terminated } from './formats.ts'
import type { Git } from './run.ts'

/** Those that git does not have are left out. */
export async function sizesOf(git: Git, blobs: string[]): Promise<Map<string, number>> {
  if (blobs.length === 0) return new Map()
  const output = await git(['cat-file', '--batch-check', '--buffer'], { input: terminated([...new Set(blobs)], '\n') })
  return new Map(
    [...output.toString().matchAll(/^(\w+) blob (\d+)$/gm)].map(([, blob = '', size]) => [blob, Number(size)]),
  )
}

/** Reads as many as fit in `budget` bytes, in order, with one process. */
export async function readBlobs(
  git: Git,
  blobs: string[],
  sizes: Map<string, number>,
  budget: number,
): Promise<Map<string, Buffer>> {
  let room = budget
  const wanted = [...new Set(blobs)].filter((blob) => {
    const size = sizes.get(blob) ?? Infinity
    if (size > room) return false
    room -= size
    return true
  })
  if (wanted.length === 0) return new Map()
  return batchedBlobs(await git(['cat-file', '--batch', '--buffer'], { input: terminated(wanted, '\n') }))
}

/** Like `readBlobs`, for those of at most `largest` bytes. */
export async function readSmallBlobs(
  git: Git,
  blobs: string[],
  largest: number,
  budget: number,
): Promise<Map<string, Buffer>> {
  const sizes = [...(await sizesOf(git, blobs))].filter(([, size]) => size <= largest)
  return readBlobs(git, blobs, new Map(sizes), budget)
}
