import { constants, copyFileSync, linkSync, lstatSync, renameSync, rmSync } from 'node:fs'
import { copyFile, readdir, stat, utimes } from 'node:fs/promises'
import { join } from 'node:path'
import { codeOf, Refusal } from '../../../shared/errors.ts'
import { readIndex } from '../../git/contents.ts'
import { bytesOf, noObject, terminated } from '../../git/formats.ts'
import type { ScratchRepository } from '../../git/scratch-repository.ts'
import { nullIfMissing, stampAt } from '../../system/disk.ts'

/** Orders for `update-index --index-info` that give each path these lines, and no other. */
export function ordersFor(entries: [path: string, lines: string][], scratch: ScratchRepository): Buffer {
  const removals = entries.map(([path]) => `0 ${noObject(scratch.objectFormat)}\t${path}`)
  const additions = entries.flatMap(([path, lines]) =>
    lines ? lines.split('\n').map((line) => `${line}\t${path}`) : [],
  )
  return bytesOf(terminated([...removals, ...additions]))
}

export type IndexDraft = Awaited<ReturnType<typeof draftIndex>>

/** A checkout's index as a reversal wants it. Git edits a copy, where no filter or hook of the repository's applies. */
export async function draftIndex(folder: string, scratch: ScratchRepository) {
  const file = join(folder, 'index')
  const [stamp, copy] = [stampAt(file), scratch.freePath()]
  await copyFile(file, copy).catch(nullIfMissing)
  for (const name of await readdir(folder))
    if (name.startsWith('sharedindex.')) await copyFile(join(folder, name), join(scratch.folder, name))
  const env = { GIT_INDEX_FILE: copy }
  const read = await readIndex(scratch.git, { env })
  const entries = new Map(read.entries)

  async function write(): Promise<void> {
    const changed = [...entries].filter(([path, lines]) => lines !== (read.entries.get(path) ?? ''))
    if (changed.length === 0) return
    const edit = (args: string[], input: Buffer) =>
      scratch.git(['update-index', '--no-split-index', '-z', ...args], { input, env })
    await edit(['--index-info'], ordersFor(changed, scratch))
    const sparse = changed.flatMap(([path, lines]) => (lines.endsWith(' 0') && read.sparse.has(path) ? path : []))
    if (sparse.length > 0) await edit(['--skip-worktree', '--stdin'], bytesOf(terminated(sparse)))

    const ready = `${file}.warrant`
    releaseOwnLock(ready, `${file}.lock`)
    try {
      await copyFile(copy, ready, constants.COPYFILE_EXCL)
      // Git looks into the files that are no older than the index, since their times prove nothing.
      const old = await stat(file).catch(nullIfMissing)
      if (old) await utimes(ready, old.atime, new Date(Math.floor(old.mtimeMs)))
      install(ready, file, stamp)
    } finally {
      releaseOwnLock(ready, `${file}.lock`)
    }
  }

  return { entries, sparse: read.sparse, write }
}

/** The lock is a link to the new index, by which a later try knows one that a crash left. */
function install(ready: string, file: string, stamp: string): void {
  const lock = `${file}.lock`
  try {
    linkSync(ready, lock)
  } catch (error) {
    if (codeOf(error) === 'EEXIST') throw new Refusal(`Git is at work there, or has left ${lock} behind.`)
    copyFileSync(ready, lock, constants.COPYFILE_EXCL)
  }
  if (stampAt(file) === stamp) return renameSync(lock, file)
  rmSync(lock)
  throw new Refusal('The index changed meanwhile. Try again.')
}

function releaseOwnLock(ready: string, lock: string): void {
  const [own, held] = [ready, lock].map((file) => lstatSync(file, { throwIfNoEntry: false }))
  if (own && own.ino === held?.ino) rmSync(lock)
  rmSync(ready, { force: true })
}
