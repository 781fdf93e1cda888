import { join } from 'node:path'
import { mkdtemp, rm } from 'node:fs/promises'
import { limits } from '../../../shared/limits.ts'
import type { FileMode } from '../../../shared/review.ts'
import { readSmallBlobs } from '../../git/blobs.ts'
import { asCheckedOut, asCommitted, type Conversion, conversionsOf, isOn } from '../../git/conversion.ts'
import { fields, fileModes, noMode, lineOf } from '../../git/formats.ts'
import { headOf, repositoryOf } from '../../git/repository.ts'
import { standIn } from '../../git/stand-in.ts'
import { committedOf, statusOf, type StatusEntry } from '../../git/status.ts'
import { inBatches } from '../../system/disk.ts'
import type { Environment } from '../../system/environment.ts'
import { BlobBatch } from '../snapshots/blob-batch.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import type { Candidate, Version } from './change.ts'
import { readWorkFile, type WorkFile } from './work-file.ts'

/** Per side of one list. Files past it are listed as uncaptured. */
const mostBytesRead = 64 * 1024 * 1024
const verbatim: Conversion = { text: 'never', checksOutCrlf: false, filtered: false }

export interface Uncommitted {
  candidates: Candidate[]
  /** How many more files git reports. */
  unlisted: number
  problem: string | null
}

/** HEAD, or else `base`, against the work tree. Both sides are copied into the snapshot repository, and from there on are like any other change. */
export async function uncommittedIn(
  snapshots: SnapshotRepository,
  environment: Environment,
  base?: string,
): Promise<Uncommitted> {
  const [repository, head] = await Promise.all([
    repositoryOf(snapshots.root, environment),
    headOf(snapshots.root, environment),
  ])
  return withPrivateFolder(snapshots, async (folder) => {
    const { git, settings } = await standIn(folder, repository, base ?? head?.revision ?? null, environment)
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
    const [committed, conversionOf] = await Promise.all([
      readSmallBlobs(git, headBlobs, limits.snapshotFile, mostBytesRead),
      conversionsOf(
        git,
        entries.map(({ path }) => path),
        settings,
      ),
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
      return candidateFor(
        { path, entry, head: committed.get(entry.headBlob) ?? null, work, conversion, trustsModes },
        batch,
      )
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
  return withPrivateFolder(snapshots, async (folder) => {
    const { git } = await standIn(folder, repository, revision, environment)
    const listing = since
      ? ['diff-tree', since, revision]
      : ['log', '--format=', '--no-show-signature', '-100', revision]
    const moved = new Set(fields(await git([...listing, '-r', '-z', '--name-only', '--no-renames'])))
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

/** A folder for the length of `act`, where no sandboxed command can write. */
async function withPrivateFolder<T>(snapshots: SnapshotRepository, act: (folder: string) => Promise<T>): Promise<T> {
  const gitFolder = lineOf(await snapshots.git(['rev-parse', '--absolute-git-dir']))
  const folder = await mkdtemp(join(gitFolder, 'tmp-review-'))
  try {
    return await act(folder)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}
