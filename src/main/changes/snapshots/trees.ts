import type { Stats } from 'node:fs'
import type { FileMode } from '../../../shared/review.ts'
import type { ObjectStore } from './object-store.ts'

const MODES = { file: '100644', executable: '100755', link: '120000', folder: '40000' }

export interface TreeEntry {
  path: string
  mode: FileMode | 'folder'
  id: string
}

/** Writes git's tree objects for entries at any depth, and returns the top one's id. */
export async function writeTree(objectStore: ObjectStore, entries: TreeEntry[]): Promise<string> {
  const own: TreeEntry[] = []
  for (const [name, below] of Map.groupBy(entries, ({ path }) => path.split('/', 1).join())) {
    const inside = below.map((entry) => ({ ...entry, path: entry.path.slice(name.length + 1) }))
    const [leaf] = below.filter(({ path }) => path === name)
    own.push(leaf ?? { path: name, mode: 'folder', id: await writeTree(objectStore, inside) })
  }
  // Git sorts by bytes, and a folder as if its name ended with a slash.
  const sorted = own
    .map((entry) => ({ ...entry, key: Buffer.from(entry.mode === 'folder' ? `${entry.path}/` : entry.path) }))
    .toSorted((a, b) => a.key.compare(b.key))
  const parts = sorted.flatMap(({ path, mode, id }) => [
    Buffer.from(`${MODES[mode]} ${path}\0`),
    Buffer.from(id, 'hex'),
  ])
  return objectStore.write(Buffer.concat(parts), 'tree')
}

/** A name for `tree` together with the large files beside it. It is a commit, which git takes wherever it takes a tree. */
export async function withLarge(
  objectStore: ObjectStore,
  tree: string,
  large: [path: string, stats: Stats][],
): Promise<string> {
  if (large.length === 0) return tree
  const stamps = large.map(([path, { size, mtimeMs }]) => JSON.stringify([path, size, mtimeMs])).toSorted()
  const nobody = 'Warrant <> 0 +0000'
  return objectStore.write(
    Buffer.from(`tree ${tree}\nauthor ${nobody}\ncommitter ${nobody}\n\n${stamps.join('\n')}`),
    'commit',
  )
}
