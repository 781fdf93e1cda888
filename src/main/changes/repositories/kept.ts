import { createWriteStream, existsSync, lstatSync, realpathSync } from 'node:fs'
import { lstat, mkdir, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import * as z from 'zod'
import { Refusal } from '../../../shared/errors.ts'
import { RepositoryChange } from '../../../shared/repositories.ts'
import { inBatches, stampOf } from '../../system/disk.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { isLarge } from '../snapshots/states.ts'
import { isLink } from './backup.ts'

const LARGEST_READ_WHOLE = 256 * 1024
const READ_AT_ONCE = 512

/** A file of a git folder. `left` is the stamp of what the turn left in its place. */
const KeptFile = z.object({ path: z.string(), mode: z.int(), blob: z.string(), left: z.string().nullable() })
export type KeptFile = z.infer<typeof KeptFile>

/** What the index holds for a path, which is empty for nothing, and whether that differs from HEAD. */
const Staging = z.object({ entry: z.string(), staged: z.boolean() })
export type Staging = z.infer<typeof Staging>

/** What a turn did to the staged part of one checkout's index. The rest follows HEAD. */
const IndexChange = z.object({
  entry: z.string(),
  /** The commit that was checked out. */
  before: z.string().nullable(),
  after: z.string().nullable(),
  paths: z.array(z.object({ path: z.string(), before: Staging, after: Staging })),
  sparse: z.array(z.string()),
})
export type IndexChange = z.infer<typeof IndexChange>

/** All that reversing one turn's changes to one repository needs, beyond the changes themselves. */
export const Kept = z.object({
  /** Sets it apart from what another turn kept. */
  owner: z.string(),
  /** Relative to the thread's folder, which can be moved. */
  gitFolder: z.string(),
  /** Where it was at the turn's end. */
  movedTo: z.string(),
  /** The objects that no ref led to any more. */
  pack: z.array(KeptFile),
  indexes: z.array(IndexChange),
  /** Of a repository that was deleted, replaced or damaged. */
  lost: z
    .object({
      objectFormat: z.string(),
      files: z.array(KeptFile),
      /** All that it held, for when another repository stands in its place. */
      changes: z.array(RepositoryChange),
      indexes: z.array(IndexChange),
    })
    .nullable(),
})
export type Kept = z.infer<typeof Kept>

export type FileToKeep = Omit<KeptFile, 'blob'> & { source: string }

export function objectFile(folder: string, path: string): FileToKeep {
  return { path, mode: 0o100444, left: null, source: join(folder, path) }
}

const inChunks = <Item>(items: Item[]): Item[][] =>
  Array.from({ length: Math.ceil(items.length / READ_AT_ONCE) }, (_, at) =>
    items.slice(at * READ_AT_ONCE, (at + 1) * READ_AT_ONCE),
  )

export async function keepFiles(snapshots: SnapshotRepository, owner: string, files: FileToKeep[]) {
  const kept: KeptFile[] = []
  for (const chunk of inChunks(files)) {
    const read = await inBatches(chunk, async ({ source, ...file }) => {
      if ((await lstat(source)).size <= LARGEST_READ_WHOLE) return [{ file, bytes: await readFile(source) }]
      kept.push({ ...file, blob: await snapshots.storeFile(source, owner) })
      return []
    })
    const small = read.flat()
    const contents = small.map(({ bytes }) => bytes)
    const blobs = await snapshots.storeAll(contents, owner)
    kept.push(...small.map(({ file }, at) => ({ ...file, blob: blobs[at] ?? '' })))
  }
  return kept
}

/** Each appears whole or not at all. A second try after a crash reuses the first's temporary files. */
async function writeFiles(snapshots: SnapshotRepository, folder: string, files: KeptFile[]): Promise<void> {
  for (const chunk of inChunks(files)) {
    const contents = await snapshots.readAll(chunk.flatMap(({ blob }) => (isLarge(blob) ? [] : blob)))
    await inBatches(chunk, async ({ path, mode, blob }) => {
      const [file, bytes] = [join(folder, path), contents.get(blob)]
      // Git passes over a name that ends so, even among its refs.
      const temporary = `${file}.warrant.lock`
      const options = { flag: 'wx', flags: 'wx', mode: mode & 0o777 }
      await mkdir(dirname(file), { recursive: true })
      await rm(temporary, { force: true })
      try {
        if (!bytes) await pipeline(snapshots.pieces(blob), createWriteStream(temporary, options))
        else await (isLink(mode) ? symlink(bytes, temporary) : writeFile(temporary, bytes, options))
        await rename(temporary, file)
      } catch (error) {
        await rm(temporary, { force: true })
        throw error
      }
    })
  }
}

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
