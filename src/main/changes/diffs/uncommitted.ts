import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import type { FileMode } from '../../../shared/review.ts'
import { asCheckedOut, asCommitted, type Conversion, conversionsOf, isOn } from '../../git/conversion.ts'
import { fields, fileModes, noMode } from '../../git/formats.ts'
import { readSmallBlobs } from '../../git/objects.ts'
import { headOf, repositoryOf } from '../../git/repository.ts'
import { ScratchRepository } from '../../git/scratch-repository.ts'
import { standIn } from '../../git/stand-in.ts'
import { committedOf, type StatusEntry, statusOf } from '../../git/status.ts'
import { inBatches } from '../../system/disk.ts'
import type { Environment } from '../../system/environment.ts'
import { asRefusal, isMissing, withPinnedPath } from '../../system/real-path.ts'
import { blobOf } from '../snapshots/object-store.ts'
import { contentOf } from '../snapshots/present.ts'
import { BlobBatch, type SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { modeOf } from '../snapshots/states.ts'
import type { Candidate, Version } from './change.ts'

/** Per side of one list. Files past it are listed as uncaptured. */
const mostBytesRead = 64 * 1024 * 1024
const verbatim: Conversion = { text: 'never', checksOutCrlf: false, filtered: false }

/**
 * HEAD, or else `base`, against the work tree. Both sides are copied into the snapshot repository, and from there on
 * are like any other change. `unlisted` counts the further files that git reports.
 */
export async function uncommittedIn(snapshots: SnapshotRepository, environment: Environment, base?: string) {
  const [repository, head] = await Promise.all([
    repositoryOf(snapshots.root, environment),
    headOf(snapshots.root, environment),
  ])
  return ScratchRepository.with(snapshots.warrantHome, async (scratch) => {
    const { git, settings } = await standIn(scratch, repository, base ?? head?.revision ?? null, environment)
    const all = await statusOf(git, repository.prefix)
    const misnamed = all.find(({ path }) => path.includes('\uFFFD'))
    const problem = misnamed ? `Files whose names are not UTF-8 are left out, such as ${misnamed.path}.` : null
    const named = all.filter(({ path }) => !path.includes('\uFFFD'))
    // An unignored folder of packages must not crowd out the edits to tracked files.
    const entries = named
      .toSorted((a, b) => Number(a.workMode === null) - Number(b.workMode === null))
      .slice(0, limits.listedFiles)
    if (entries.length === 0) return { candidates: [], unlisted: 0, problem }

    const headBlobs = entries.flatMap(({ headMode, headBlob }) => (headMode === noMode ? [] : [headBlob]))
    const paths = entries.map(({ path }) => path)
    const [committed, conversionOf] = await Promise.all([
      readSmallBlobs(git, headBlobs, limits.snapshotFile, mostBytesRead),
      conversionsOf(git, paths, settings),
    ])
    const batch = new BlobBatch()
    const trustsModes = isOn(settings.get('core.filemode') ?? 'true')
    let room = mostBytesRead
    const candidates = await inBatches(entries, async (entry) => {
      const path = entry.path.slice(repository.prefix.length)
      const work =
        entry.workMode === noMode ? null : await readWorkFile(join(snapshots.root, path), (size) => (room -= size) >= 0)
      const conversion =
        work?.mode === 'link' || fileModes[entry.headMode] === 'link' ? verbatim : conversionOf(entry.path)
      const head = committed.get(entry.headBlob) ?? null
      return candidateFor({ path, entry, head, work, conversion, trustsModes }, batch)
    })
    await batch.write(snapshots)
    return { candidates: candidates.filter((each) => each !== null), unlisted: named.length - entries.length, problem }
  })
}

/** Of these paths, those that were committed as they now are, by a move of HEAD from `since`. */
export async function committedSince(
  snapshots: SnapshotRepository,
  environment: Environment,
  since: string | null,
  paths: string[],
) {
  const revision = (await headOf(snapshots.root, environment))?.revision
  if (!revision || revision === since) return []
  const repository = await repositoryOf(snapshots.root, environment)
  return ScratchRepository.with(snapshots.warrantHome, async (scratch) => {
    const { git } = await standIn(scratch, repository, revision, environment)
    const listing = since ? ['diff-tree', since] : ['log', '--format=', '--no-show-signature', '-100']
    const moved = new Set(fields(await git([...listing, revision, '-r', '-z', '--name-only', '--no-renames'])))
    for (const { path } of await statusOf(git, repository.prefix)) moved.delete(path)
    return [...new Set(paths)].filter((path) => moved.has(repository.prefix + path))
  })
}

interface Sides {
  path: string
  entry: StatusEntry
  head: Buffer | null
  work: WorkFile | null
  conversion: Conversion
  trustsModes: boolean
}

/** Null when the index alone differs. */
function candidateFor({ path, entry, head, work, conversion, trustsModes }: Sides, batch: BlobBatch): Candidate | null {
  const headMode = fileModes[entry.headMode]
  if (!headMode && !work) return null
  // Where git is told to overlook modes, the one on disk is no change, and a revert keeps it.
  const sameMode = entry.workMode === entry.headMode || (!trustsModes && headMode !== 'link' && work?.mode !== 'link')
  const mode = work && sameMode ? work.mode : headMode
  const shown = work?.bytes && asCommitted(work.bytes, head, conversion)
  if (head && shown?.equals(head) && mode === work?.mode) return null

  const version = (as: FileMode, exact: Buffer, compared: Buffer): Version => {
    const blob = batch.add(exact)
    return { path, state: { mode: as, blob }, shown: compared === exact ? blob : batch.add(compared) }
  }
  const missing = (exists: unknown): Version => ({ path, state: exists ? 'uncaptured' : 'absent', shown: null })
  return {
    before: head && mode ? version(mode, asCheckedOut(head, work?.bytes ?? null, conversion), head) : missing(headMode),
    after: work?.bytes && shown ? version(work.mode, work.bytes, shown) : missing(work),
    certain: true,
    standing: { committed: committedOf(entry), stamp: work?.stamp ?? '', filtered: conversion.filtered },
  }
}

export interface WorkFile {
  mode: FileMode
  /** Null when it is too large, or cannot be read. */
  bytes: Buffer | null
  /** Differs once the file does. */
  stamp: string
}

/** Null where there is no file or link. `mayRead` is asked with the size. No link is followed. */
export async function readWorkFile(realPath: string, mayRead: (size: number) => boolean): Promise<WorkFile | null> {
  const stats = await withPinnedPath(realPath, (pinned) => lstat(pinned)).catch((error: unknown) => {
    // A refusal means that a folder on the way is now a link.
    if (isMissing(error) || error instanceof Refusal) return null
    throw asRefusal(error, `Cannot read ${realPath}`)
  })
  if (!stats || !(stats.isFile() || stats.isSymbolicLink())) return null
  const mode = modeOf(stats)
  const isWanted = stats.size <= limits.snapshotFile && mayRead(stats.size)
  const bytes = isWanted ? await contentOf(realPath, mode).catch(() => null) : null
  return { mode, bytes, stamp: `${mode} ${bytes ? blobOf(bytes) : `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`}` }
}
