import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { deflate } from 'node:zlib'
import type { FileMode } from '../../shared/review.ts'
import { writeWhole } from '../system/disk.ts'
import { linesOf, terminated } from './formats.ts'
import type { Git } from './run.ts'

export type ObjectKind = 'blob' | 'tree' | 'commit'

const headerOf = (bytes: Buffer, kind: ObjectKind): Buffer => Buffer.from(`${kind} ${bytes.length}\0`)

export const objectIdOf = (bytes: Buffer, kind: ObjectKind, objectFormat = 'sha1'): string =>
  createHash(objectFormat).update(headerOf(bytes, kind)).update(bytes).digest('hex')

/** Writes a loose object into a git folder of Warrant's own, which takes no process. */
export async function writeObject(gitFolder: string, bytes: Buffer, kind: ObjectKind, objectFormat?: string) {
  const id = objectIdOf(bytes, kind, objectFormat)
  const [folder, name] = [join(gitFolder, 'objects', id.slice(0, 2)), id.slice(2)]
  if (existsSync(join(folder, name))) return id
  const whole = Buffer.concat([headerOf(bytes, kind), bytes])
  await writeWhole(folder, name, await promisify(deflate)(whole, { level: 1 }))
  return id
}

const MODES = { file: '100644', executable: '100755', link: '120000', folder: '40000' }

export interface TreeEntry {
  path: string
  mode: FileMode | 'folder'
  id: string
}

/** Writes git's tree objects for entries at any depth, and returns the top one's id. */
export async function writeTree(gitFolder: string, entries: TreeEntry[]): Promise<string> {
  const own: TreeEntry[] = []
  for (const [name, below] of Map.groupBy(entries, ({ path }) => path.split('/', 1).join())) {
    const inside = below.map((entry) => ({ ...entry, path: entry.path.slice(name.length + 1) }))
    const [leaf] = below.filter(({ path }) => path === name)
    own.push(leaf ?? { path: name, mode: 'folder', id: await writeTree(gitFolder, inside) })
  }
  // Git sorts by bytes, and a folder as if its name ended with a slash.
  const sorted = own
    .map((entry) => ({ ...entry, key: Buffer.from(entry.mode === 'folder' ? `${entry.path}/` : entry.path) }))
    .toSorted((a, b) => a.key.compare(b.key))
  const parts = sorted.map(({ path, mode, id }) => [Buffer.from(`${MODES[mode]} ${path}\0`), Buffer.from(id, 'hex')])
  return writeObject(gitFolder, Buffer.concat(parts.flat()), 'tree')
}

/** A commit's content that is the same whenever it is made. */
export function datelessCommit(tree: string, parent: string | null, message: string): Buffer {
  const nobody = 'Warrant <> 0 +0000'
  const parents = parent ? `parent ${parent}\n` : ''
  return Buffer.from(`tree ${tree}\n${parents}author ${nobody}\ncommitter ${nobody}\n\n${message}`)
}

async function askAbout(git: Git, batch: string, ids: Iterable<string>): Promise<Buffer> {
  const input = terminated([...new Set(ids)], '\n')
  return input ? git(['cat-file', batch, '--buffer'], { input }) : Buffer.alloc(0)
}

export const existingAmong = async (git: Git, ids: Iterable<string>): Promise<string[]> =>
  linesOf(await askAbout(git, '--batch-check=%(objectname)', ids)).filter((line) => !line.includes(' '))

/** Those that git does not have are left out. */
export async function sizesOf(git: Git, blobs: string[]): Promise<Map<string, number>> {
  const lines = (await askAbout(git, '--batch-check', blobs)).toString().matchAll(/^(\w+) blob (\d+)$/gm)
  return new Map([...lines].map(([, blob = '', size]) => [blob, Number(size)]))
}

/** With one process. What is missing, or no blob, is left out. */
export async function readBlobs(git: Git, blobs: string[]): Promise<Map<string, Buffer>> {
  const output = await askAbout(git, '--batch', blobs)
  const found = new Map<string, Buffer>()
  for (let at = 0; at < output.length;) {
    const start = output.indexOf('\n', at) + 1 || output.length
    const [id = '', type, size] = output.toString('latin1', at, start - 1).split(' ')
    if (type === 'blob') found.set(id, output.subarray(start, start + Number(size)))
    at = size ? start + Number(size) + 1 : start
  }
  return found
}

/** Takes each that still fits in `budget` bytes, in order. */
export function fitting(blobs: string[], sizes: Map<string, number>, budget: number): string[] {
  let room = budget
  return [...new Set(blobs)].filter((blob) => {
    const size = sizes.get(blob) ?? Infinity
    if (size > room) return false
    room -= size
    return true
  })
}

/** Reads those of at most `largest` bytes, as many as fit in `budget`. */
export async function readSmallBlobs(git: Git, blobs: string[], largest: number, budget: number) {
  const sizes = [...(await sizesOf(git, blobs))].filter(([, size]) => size <= largest)
  return readBlobs(git, fitting(blobs, new Map(sizes), budget))
}
