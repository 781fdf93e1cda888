import { hash, randomUUID } from 'node:crypto'
import { constants, type Stats } from 'node:fs'
import { access, type FileHandle, mkdir, open, symlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { codeOf, Refusal } from '../../shared/errors.ts'
import { asRefusal, readUpTo, renameReal, withPinnedPath, withRealFile } from '../system/real-path.ts'
import { type Content, overwrite, piecesOf, reading, statsAt } from './contents.ts'
import type { Log, Step } from './log.ts'
import { describeLeft, finish, takeBack, WHEN_THERE_IS_ROOM } from './settle.ts'

/**
 * Writes several files so that they can be taken back: by `whole` if a step fails, or by the next process if this one
 * dies. Paths are real, and no step follows a link.
 */
export class Journal {
  readonly #log: Log
  readonly #rewritten = new Set<string>()
  #copies = 0

  constructor(log: Log) {
    this.#log = log
  }

  /** Takes the steps of `work` wholly or not at all. A journal serves for one call. */
  async whole<Result>(work: () => Promise<Result>): Promise<Result> {
    const log = this.#log
    let result: Result
    try {
      result = await work()
      if (!log.decision) log.markDone()
    } catch (error) {
      const { message } = asRefusal(error, 'Cannot write the files')
      const outcome = await takeBack(log).then(
        (left) => describeLeft(left) || 'Nothing was changed.',
        (cause: unknown) => `${asRefusal(cause, 'Some files are not put back yet').message} ${WHEN_THERE_IS_ROOM}`,
      )
      throw new Refusal(`${message} ${outcome}`, { cause: error })
    }
    await finish(log)
    return result
  }

  /** The last step: one atomic act elsewhere, whose outcome the files share. `reference` lets a later process find it out. */
  async decide(reference: unknown, act: () => unknown): Promise<void> {
    await this.#take({ kind: 'decide', note: reference }, async () => act())
  }

  /** If what is there already is no real folder, the next step is refused. */
  makeFolder(path: string, mode: number | null): Promise<void> {
    return naming('create', path, async () => {
      if (await statsAt(path)) return
      const make = (pinned: string) => mkdir(pinned, mode === null ? 0o777 : mode | 0o700)
      await this.#take({ kind: 'folder', path }, () => withPinnedPath(path, make)).catch((error: unknown) => {
        if (codeOf(error) !== 'EEXIST') throw error
      })
    })
  }

  /** Removes a folder at the end, if it is empty then. */
  prune(path: string): void {
    this.#log.add({ kind: 'prune', path })
  }

  /** Without a number for `mode`, the umask decides. */
  create(path: string, content: Content, mode: number | 'file' | 'executable' | null): Promise<void> {
    return naming('create', path, async () => {
      const copy = await this.#copy(content)
      const wanted = typeof mode === 'number' ? mode : mode === 'executable' ? 0o777 : 0o666
      const file = await this.#take({ kind: 'create', path, copy, isLink: false }, () =>
        withPinnedPath(path, (pinned) => open(pinned, 'wx', wanted)),
      )
      try {
        await (Buffer.isBuffer(content) ? file.writeFile(content) : this.#fill(file, copy))
        // The umask may have taken bits away. Some file systems have no modes to set.
        if (typeof mode === 'number') await file.chmod(mode).catch(() => {})
      } finally {
        await file.close()
      }
    })
  }

  link(path: string, target: Buffer): Promise<void> {
    return naming('create', path, async () => {
      const step = { kind: 'create', path, copy: await this.#copy(target), isLink: true } as const
      await this.#take(step, () => withPinnedPath(path, (pinned) => symlink(target, pinned)))
    })
  }

  /**
   * In place, which keeps the inode, hard links, owner, mode and extended attributes. `before` is the content that the
   * file must have, or for a large one a test that it is unchanged. False if it is otherwise.
   */
  rewrite(path: string, before: Buffer | ((stats: Stats) => boolean), after: Content): Promise<boolean> {
    const log = this.#log
    const act = async (file: FileHandle): Promise<boolean> => {
      const copy = await this.#copy(after)
      // Named after the file, the old content also keeps other Warrant processes off it.
      const name = this.#rewritten.has(path) ? `${copy}.old` : hash('sha1', path)
      this.#rewritten.add(path)
      await log.keep(name, Buffer.isBuffer(before) ? before : piecesOf(file))
      if (log.isKeptElsewhere(name)) throw new Refusal(`Warrant has not finished another write of ${path}. Try again.`)
      const size = await sizeIfAs(file, before)
      if (size === null) return false
      log.add({ kind: 'rewrite', path, copy, isLink: false, spare: log.file(name), size })
      await (Buffer.isBuffer(after) ? overwrite(file, after) : this.#fill(file, copy))
      return true
    }
    return naming('rewrite', path, () => withRealFile(path, constants.O_RDWR, act))
  }

  setMode(path: string, before: number, after: number): Promise<void> {
    return naming('change the mode of', path, () =>
      this.#take({ kind: 'mode', path, before, after }, () => reading(path, (file) => file.chmod(after))),
    )
  }

  /** Takes a file, link or folder away, to be deleted at the end. Returns where it is meanwhile. */
  setAside(path: string): Promise<string> {
    const moveTo = async (spare: string): Promise<string> => {
      await this.#take({ kind: 'aside', path, spare }, () => renameReal(path, spare))
      return spare
    }
    // A rename cannot leave its file system.
    const beside = () => moveTo(join(dirname(path), `.warrant-${randomUUID()}.orig`))
    return naming('remove', path, () => moveTo(this.#log.file(`${this.#copies++}.old`)).catch(beside))
  }

  /** `bytes` is the file's content, or the link's target. False, with nothing done, between two file systems. */
  move(from: string, path: string, bytes: Buffer, isLink: boolean): Promise<boolean> {
    return naming('move', from, async () => {
      // A rename replaces whatever it finds, so the name is claimed first, with an empty file.
      await this.create(path, Buffer.alloc(0), null)
      const step = { kind: 'move', from, path, copy: await this.#copy(bytes), isLink } as const
      try {
        await this.#take(step, () => renameReal(from, path))
        return true
      } catch (error) {
        if (codeOf(error) !== 'EXDEV') throw error
        await this.setAside(path)
        return false
      }
    })
  }

  /**
   * Takes git's lock on a file, or fails with the code EEXIST. What the returned function writes into the lock, with
   * this time in seconds, replaces the file at the end.
   */
  async lock(to: string): Promise<(bytes: Buffer, time: number) => Promise<void>> {
    const path = `${to}.lock`
    await this.create(path, Buffer.alloc(0), null)
    return async (bytes, time) => {
      this.#log.add({ kind: 'lock', path, to, copy: await this.#copy(bytes), isLink: false })
      const fill = (file: FileHandle) => overwrite(file, bytes).then(() => file.utimes(time, time))
      await naming('write', path, () => withRealFile(path, constants.O_WRONLY, fill))
    }
  }

  /** For an act that happens wholly or not at all. */
  async #take<Result>(step: Step, act: () => Promise<Result>): Promise<Result> {
    const line = this.#log.add(step)
    try {
      return await act()
    } catch (error) {
      this.#log.mark(line, 'failed')
      throw error
    }
  }

  /** By the copy, a later process tells what was written here from what the user wrote since. */
  async #copy(content: Content): Promise<string> {
    const name = String(this.#copies++)
    await this.#log.keep(name, content)
    return name
  }

  #fill(file: FileHandle, copy: string): Promise<void> {
    return reading(this.#log.file(copy), (kept) => overwrite(file, piecesOf(kept)))
  }
}

async function sizeIfAs(file: FileHandle, before: Buffer | ((stats: Stats) => boolean)): Promise<number | null> {
  if (Buffer.isBuffer(before)) return (await readUpTo(file, before.length))?.equals(before) ? before.length : null
  const stats = await file.stat()
  return before(stats) ? stats.size : null
}

async function naming<Result>(verb: string, path: string, act: () => Promise<Result>): Promise<Result> {
  try {
    return await act()
  } catch (error) {
    const folder = dirname(path)
    const isDenied =
      !(error instanceof Refusal) && codeOf(error) === 'EACCES' && ['create', 'remove', 'move'].includes(verb)
    if (isDenied && (await access(folder, constants.W_OK).catch(() => true)))
      throw new Refusal(`Cannot ${verb} ${path}: the folder ${folder} is read-only for you.`, { cause: error })
    throw asRefusal(error, `Cannot ${verb} ${path}`)
  }
}
