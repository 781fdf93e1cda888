import { constants, copyFileSync, linkSync, lstatSync, renameSync, rmSync } from 'node:fs'
import { copyFile, readdir, stat, utimes } from 'node:fs/promises'
import { join } from 'node:path'
import { codeOf, Refusal } from '../../../shared/errors.ts'
import { type Index, readIndex } from '../../git/contents.ts'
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

type Place = { file: string; stamp: string; copy: string }

/** A checkout's index as a reversal wants it. Git edits a copy, where no filter or hook of the repository's applies. */
export class IndexDraft implements Index {
  readonly entries: Map<string, string>
  readonly sparse: Set<string>
  readonly #read: ReadonlyMap<string, string>
  readonly #place: Place
  readonly #scratch: ScratchRepository

  private constructor({ entries, sparse }: Index, place: Place, scratch: ScratchRepository) {
    this.entries = new Map(entries)
    this.sparse = sparse
    this.#read = entries
    this.#place = place
    this.#scratch = scratch
  }

  static async read(folder: string, scratch: ScratchRepository): Promise<IndexDraft> {
    const file = join(folder, 'index')
    const place = { file, stamp: stampAt(file), copy: scratch.freePath() }
    await copyFile(file, place.copy).catch(nullIfMissing)
    for (const name of await readdir(folder))
      if (name.startsWith('sharedindex.')) await copyFile(join(folder, name), join(scratch.folder, name))
    return new IndexDraft(await readIndex(scratch.git, { env: { GIT_INDEX_FILE: place.copy } }), place, scratch)
  }

  get(path: string): string {
    return this.entries.get(path) ?? ''
  }

  async write(): Promise<void> {
    const changed = [...this.entries].filter(([path, lines]) => lines !== (this.#read.get(path) ?? ''))
    if (changed.length === 0) return
    const { file, copy } = this.#place
    const edit = (args: string[], input: Buffer) =>
      this.#scratch.git(['update-index', '--no-split-index', '-z', ...args], { input, env: { GIT_INDEX_FILE: copy } })
    await edit(['--index-info'], ordersFor(changed, this.#scratch))
    const sparse = changed.flatMap(([path, lines]) => (lines.endsWith(' 0') && this.sparse.has(path) ? path : []))
    if (sparse.length > 0) await edit(['--skip-worktree', '--stdin'], bytesOf(terminated(sparse)))

    const ready = `${file}.warrant`
    releaseOwnLock(ready, `${file}.lock`)
    try {
      await copyFile(copy, ready, constants.COPYFILE_EXCL)
      // Git looks into the files that are no older than the index, since their times prove nothing.
      const old = await stat(file).catch(nullIfMissing)
      if (old) await utimes(ready, old.atime, new Date(Math.floor(old.mtimeMs)))
      this.#install(ready)
    } finally {
      releaseOwnLock(ready, `${file}.lock`)
    }
  }

  /** The lock is a link to the new index, by which a later try knows one that a crash left. */
  #install(ready: string): void {
    const { file, stamp } = this.#place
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
}

function releaseOwnLock(ready: string, lock: string): void {
  const [own, held] = [ready, lock].map((file) => lstatSync(file, { throwIfNoEntry: false }))
  if (own && own.ino === held?.ino) rmSync(lock)
  rmSync(ready, { force: true })
}
