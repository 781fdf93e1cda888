import { createHash } from 'node:crypto'
import { constants } from 'node:fs'
import { join } from 'node:path'
import { readSmallBlobs } from '../git/blobs.ts'
import { fields, terminated } from '../git/formats.ts'
import { withRealFile } from '../system/real-path.ts'
import type { TemporaryIndex } from './scratch-git.ts'

const largestPointer = 1023

/** The paths that git passes through a filter, with its name. */
export async function filtersOf({ git }: TemporaryIndex, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map()
  const columns = fields(await git(['check-attr', '-z', '--stdin', 'filter'], { input: terminated(paths) }))
  return new Map(
    columns.flatMap((path, at): [string, string][] => {
      const filter = columns[at + 2] ?? ''
      return at % 3 === 0 && !/^(unspecified|unset|set)$/.test(filter) ? [[path, filter]] : []
    }),
  )
}

/** Without its filter, git takes a Git LFS file for changed once it is touched. These still are what their blobs point to. */
export async function unchangedLfsFiles(
  temporaryIndex: TemporaryIndex,
  blobs: Map<string, string>,
): Promise<Set<string>> {
  const paths = [...(await filtersOf(temporaryIndex, [...blobs.keys()]))].flatMap(([path, name]) =>
    name === 'lfs' ? path : [],
  )
  const wanted = paths.flatMap((path) => blobs.get(path) ?? [])
  const pointers = await readSmallBlobs(temporaryIndex.git, wanted, largestPointer, wanted.length * largestPointer)
  const unchanged = new Set<string>()
  for (const path of paths) {
    const pointer = pointers.get(blobs.get(path) ?? '')?.toString() ?? ''
    const [, digest, size] = /^oid sha256:(\w{64})\nsize (\d+)$/m.exec(pointer) ?? []
    const isSame = await withRealFile(join(temporaryIndex.top, path), constants.O_RDONLY, async (file) => {
      if ((await file.stat()).size !== Number(size)) return false
      const hash = createHash('sha256')
      for await (const piece of file.createReadStream({ autoClose: false })) hash.update(piece)
      return hash.digest('hex') === digest
    }).catch(() => false)
    if (isSame) unchanged.add(path)
  }
  return unchanged
}
