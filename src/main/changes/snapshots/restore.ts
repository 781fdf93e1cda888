import type { Stats } from 'node:fs'
import { join } from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { holdsBytes, statsAt } from '../../journal/contents.ts'
import type { Journal } from '../../journal/journal.ts'
import { foldersAbove, inBatches, isUnderAny, stampOf } from '../../system/disk.ts'
import { isPrivate } from './object-store.ts'
import { fatesOf, type Found, Present } from './present.ts'
import { contentIn } from './replay.ts'
import type { EditGroup } from './reversal.ts'
import { blobsOf, isLarge, sameState } from './states.ts'

/** Steps for `journal.whole`. Folders that the edits empty go too, if they were made after `createdSince`. */
export async function writeReversal(groups: EditGroup[], createdSince: number, journal: Journal): Promise<void> {
  const prepared: Prepared[] = []
  for (const group of groups) prepared.push(await prepare(group))
  for (const folder of prepared) {
    await write(folder, journal)
    await pruneEmptied(folder, createdSince, journal)
  }
}

type FoundFile = Found & { kind: 'file' }

type Prepared = Awaited<ReturnType<typeof prepare>>

const changedSince = (path: string): Refusal => new Refusal(`${path} changed after this was prepared.`)

async function prepare({ snapshots, edits }: EditGroup) {
  // The large ones are read in pieces, as they are written.
  const contents = await snapshots.readAll(blobsOf(edits.map(({ after }) => after)).filter((blob) => !isLarge(blob)))
  const present = new Present(snapshots.root)
  const files = await inBatches(edits, async (edit) => ({ ...edit, found: await present.at(edit.path) }))
  const fates = fatesOf(edits, ({ after }) => after === 'absent')
  for (const { path, before, after, found } of files) {
    const asPlanned = found.kind !== 'unusable' && after !== 'uncaptured' && sameState(found.state, before)
    if (!asPlanned || (await present.obstacle(path, found, fates))) throw changedSince(path)
  }
  const seen = files.flatMap(({ path, found }): [string, number][] =>
    isRegular(found) ? [[path, found.permissions]] : [],
  )
  return { snapshots, present, files, deleted: fates.deleted, contents, permissions: await snapshots.permissions(seen) }
}

const isRegular = (found: Found): found is FoundFile => found.kind === 'file' && found.state.mode !== 'link'

/** Whoever can read the file may run it. */
function withExecutable(mode: number, executable: boolean): number {
  if (Boolean(mode & 0o100) === executable) return mode
  return executable ? mode | 0o100 | ((mode & 0o044) >> 2) : mode & ~0o111
}

async function write({ snapshots, present, files, deleted, contents, permissions }: Prepared, journal: Journal) {
  const { root } = snapshots
  const privately = (path: string): number | null => {
    const mode = permissions.get(path)
    return mode !== undefined && isPrivate(mode) ? mode : null
  }
  async function remove(path: string, { bytes, stamp, state }: FoundFile): Promise<void> {
    // A rename changes the stamp, so a large file is checked before it.
    const stats = bytes ? null : await statsAt(join(root, path))
    if (stats && stampOf(stats) !== stamp) throw changedSince(path)
    const aside = await journal.setAside(join(root, path))
    if (bytes && !(await holdsBytes(aside, bytes, state.mode === 'link'))) throw changedSince(path)
  }

  const inTheWay = new Set(files.filter(({ found }) => found.kind === 'folder').map(({ path }) => path))
  for (const path of inTheWay) {
    if (!(await present.holdsOnly(path, deleted, await journal.setAside(join(root, path))))) throw changedSince(path)
  }
  for (const { path, found } of files) {
    if (deleted.has(path) && found.kind === 'file' && !isUnderAny(inTheWay, path)) await remove(path, found)
  }

  const folders = new Set<string>()
  for (const { path, after, found } of files) {
    if (typeof after === 'string') continue
    const file = join(root, path)
    const content = () => (isLarge(after.blob) ? snapshots.pieces(after.blob) : contentIn(contents, after.blob))
    const executable = after.mode === 'executable'
    for (const folder of foldersAbove(path).filter((above) => !folders.has(above))) {
      await journal.makeFolder(join(root, folder), privately(folder))
      folders.add(folder)
    }
    // Writing in place keeps the owner and attributes, but through a hard link it would reach files elsewhere.
    if (isRegular(found) && after.mode !== 'link' && found.links === 1 && found.permissions & 0o200) {
      const before = found.bytes ?? ((stats: Stats) => stampOf(stats) === found.stamp)
      if (after.blob !== found.state.blob && !(await journal.rewrite(file, before, content()))) throw changedSince(path)
      const mode = withExecutable(found.permissions, executable)
      if (mode !== found.permissions) await journal.setMode(file, found.permissions, mode)
      continue
    }
    if (found.kind === 'file') await remove(path, found)
    const mode = isRegular(found) ? found.permissions : privately(path)
    if (after.mode === 'link') await journal.link(file, contentIn(contents, after.blob))
    else await journal.create(file, content(), mode === null ? after.mode : withExecutable(mode, executable))
  }
}

async function pruneEmptied({ snapshots, deleted }: Prepared, createdSince: number, journal: Journal): Promise<void> {
  for (const folder of [...new Set([...deleted].flatMap(foldersAbove))].toSorted((a, b) => b.length - a.length)) {
    const stats = await statsAt(join(snapshots.root, folder)).catch(() => null)
    if (stats?.isDirectory() && stats.birthtimeMs > createdSince) journal.prune(join(snapshots.root, folder))
  }
}
