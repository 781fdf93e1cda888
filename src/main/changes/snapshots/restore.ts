import { lstat, rmdir } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { Refusal } from '../../../shared/errors.ts'
import { asRefusal, withPinnedPath } from '../../access/real-path.ts'
import { foldersAbove, inBatches, isUnderAny } from './disk.ts'
import { Journal } from './journal.ts'
import { type Found, Present } from './present.ts'
import { isPrivate } from './private-modes.ts'
import { blobsOf, contentIn } from './replay.ts'
import type { EditGroup, ReversalPlan } from './reversal.ts'
import { type Edit, sameState } from './states.ts'

/** Reversals take turns, so that none is checked against files that another has half written. */
const inTurn = pLimit(1)

/** Carries out a plan wholly or not at all. Folders that it empties go too, if they were made after `createdSince`. */
export function applyReversal(plan: ReversalPlan, createdSince: number): Promise<void> {
  return inTurn(() => applyNow(plan, createdSince))
}

async function applyNow({ groups, conflicts }: ReversalPlan, createdSince: number): Promise<void> {
  if (conflicts.length > 0) {
    const named = conflicts.slice(0, 10).map(({ path, why }) => `${path}: ${why}`)
    const more = conflicts.length > named.length ? [`${conflicts.length - named.length} more files conflict.`] : []
    throw new Refusal([...named, ...more, 'Nothing was changed.'].join('\n'))
  }
  const prepared: Prepared[] = []
  for (const group of groups) prepared.push(await prepare(group))
  const journal = new Journal()
  try {
    for (const folder of prepared) await write(folder, journal)
  } catch (error) {
    const { message } = asRefusal(error, 'Cannot restore the files')
    const problems = await journal.rollBack()
    const outcome = problems.length > 0 ? `Some files are left changed. ${problems.join(' ')}` : 'Nothing was changed.'
    throw new Refusal(`${message} ${outcome}`, { cause: error })
  }
  await journal.commit()
  for (const { root, deleted } of prepared) await removeEmptied(root, deleted, createdSince)
}

interface Prepared {
  root: string
  present: Present
  files: (Edit & { found: Found })[]
  deleted: Set<string>
  contents: Map<string, Buffer>
  permissions: Map<string, number>
}

const changedSince = (path: string): string => `${path} changed after this was prepared.`

async function prepare({ shadow, edits }: EditGroup): Promise<Prepared> {
  const { root } = shadow
  const contents = await shadow.readAll(blobsOf(edits.map(({ after }) => after)))
  const present = new Present(root)
  const files = await inBatches(edits, async (edit) => ({ ...edit, found: await present.at(edit.path) }))
  const deleted = new Set(edits.filter(({ after }) => after === 'absent').map(({ path }) => path))
  const restored = new Set(edits.filter(({ after }) => after !== 'absent').map(({ path }) => path))
  for (const { path, before, after, found } of files) {
    const asPlanned = found.kind !== 'unusable' && after !== 'uncaptured' && sameState(found.state, before)
    if (asPlanned && !(await present.obstacle(path, found, deleted, restored))) continue
    throw new Refusal(`${changedSince(path)} Nothing was changed.`)
  }
  const seen = files.flatMap(({ path, found }): [string, number][] =>
    isRegular(found) ? [[path, found.permissions]] : [],
  )
  return { root, present, files, deleted, contents, permissions: await shadow.permissions(seen) }
}

const isRegular = (found: Found): found is Found & { kind: 'file' } =>
  found.kind === 'file' && found.state.mode !== 'link'

async function write(
  { root, present, files, deleted, contents, permissions }: Prepared,
  journal: Journal,
): Promise<void> {
  const privately = (path: string): number | null => {
    const mode = permissions.get(path)
    return mode !== undefined && isPrivate(mode) ? mode : null
  }
  const inTheWay = new Set(files.filter(({ found }) => found.kind === 'folder').map(({ path }) => path))
  for (const path of inTheWay) {
    const aside = await journal.setAside(join(root, path))
    if (!(await present.holdsOnly(path, deleted, aside))) throw new Refusal(changedSince(path))
  }
  for (const { path, found } of files) {
    if (!deleted.has(path) || found.kind !== 'file' || isUnderAny(inTheWay, path)) continue
    await journal.remove(join(root, path), found.bytes, found.state.mode === 'link')
  }

  const folders = new Set<string>()
  for (const { path, after, found } of files) {
    if (typeof after === 'string') continue
    const file = join(root, path)
    const bytes = contentIn(contents, after.blob)
    for (const folder of foldersAbove(path).filter((above) => !folders.has(above))) {
      await journal.makeFolder(join(root, folder), privately(folder))
      folders.add(folder)
    }
    // Writing in place keeps the owner and attributes, but through a hard link it would reach files elsewhere.
    if (isRegular(found) && after.mode !== 'link' && found.links === 1 && found.permissions & 0o200) {
      if (after.blob !== found.state.blob) await journal.rewrite(file, found.bytes, bytes)
    } else {
      if (found.kind === 'file') await journal.remove(file, found.bytes, found.state.mode === 'link')
      if (after.mode === 'link') await journal.link(file, bytes)
      else await journal.create(file, bytes, isRegular(found) ? found.permissions : privately(path))
    }
    if (after.mode !== 'link') await journal.setExecutable(file, after.mode === 'executable')
  }
}

async function removeEmptied(root: string, deleted: Set<string>, createdSince: number): Promise<void> {
  const folders = [...new Set([...deleted].flatMap(foldersAbove))].toSorted((a, b) => b.length - a.length)
  for (const folder of folders) {
    // This fails for a folder that still holds something.
    await withPinnedPath(join(root, folder), async (pinned) => {
      if ((await lstat(pinned)).birthtimeMs > createdSince) await rmdir(pinned)
    }).catch(() => {})
  }
}
