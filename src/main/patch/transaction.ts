import { randomUUID } from 'node:crypto'
import { constants } from 'node:fs'
import { type FileHandle, mkdir, open, rmdir, symlink, unlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { codeOf, Refusal } from '../../shared/errors.ts'
import { asRefusal, readUpTo, renameReal, withPinnedPath, withRealFile } from '../access/real-path.ts'
import type { Step } from './draft.ts'
import { changedSincePlanned, type FileEntry, type LinkEntry, readEntry, sameContent } from './entry.ts'

/** `spare` is where the old content stays if `run` fails. */
type Undo = { path: string; spare?: string; run: () => Promise<unknown> }

/** Writes steps so that each can be taken back. Old content stays on the disk, in spare files, until the end. */
export class Transaction {
  readonly #undos: Undo[] = []
  readonly #spares = new Set<string>()

  run(step: Step): Promise<void> {
    switch (step.kind) {
      case 'folder':
        return this.#makeFolder(step.path)
      case 'create':
        return this.#create(step.path, step.entry)
      case 'rewrite':
        return this.#rewrite(step.path, step.before, step.after)
      case 'remove':
        return this.#remove(step.path, step.entry)
      case 'move':
        return this.#move(step.path, step.to, step.entry)
    }
  }

  async commit(): Promise<void> {
    // The patch is applied by now. A spare file that cannot be removed must not make it look refused.
    for (const spare of this.#spares) await remove(spare).catch(() => {})
  }

  /** Returns what could not be put back. */
  async rollBack(): Promise<string[]> {
    const problems: string[] = []
    const needed = new Set<string | undefined>()
    for (const { path, spare, run } of this.#undos.toReversed()) {
      if (!spare && needed.has(path)) continue
      try {
        await run()
      } catch (error) {
        needed.add(spare)
        const { message } = asRefusal(error, `Cannot restore ${path}`)
        problems.push(spare ? `${message} The old content of ${path} is in ${spare}.` : message)
      }
    }
    return problems
  }

  async #makeFolder(path: string): Promise<void> {
    try {
      await withPinnedPath(path, (pinned) => mkdir(pinned))
      this.#undos.push({ path, run: () => withPinnedPath(path, rmdir) })
    } catch (error) {
      // Someone else made it since the plan. If it is not a real folder, the next step is refused.
      if (codeOf(error) !== 'EEXIST') throw error
    }
  }

  async #create(path: string, entry: FileEntry | LinkEntry): Promise<void> {
    if (entry.kind === 'file') return this.#createFile(path, entry.bytes, entry.mode)
    await withPinnedPath(path, (pinned) => symlink(entry.target, pinned))
    this.#undos.push({ path, run: () => remove(path) })
  }

  async #createFile(path: string, bytes: Buffer, mode: number | null): Promise<void> {
    const file = await withPinnedPath(path, (pinned) => open(pinned, 'wx', mode ?? 0o666))
    this.#undos.push({ path, run: () => remove(path) })
    try {
      await file.writeFile(bytes)
      // The umask may have taken bits away. Some file systems have no modes to set.
      if (mode !== null) await file.chmod(mode).catch(() => {})
    } finally {
      await file.close()
    }
  }

  /** In place, which keeps hard links, owner, mode and extended attributes. */
  #rewrite(path: string, before: Buffer, after: Buffer): Promise<void> {
    return withRealFile(path, constants.O_RDWR, async (file) => {
      const spare = await this.#keepSpare(path, file, before)
      if (!(await readUpTo(file, before.length))?.equals(before)) throw changedSincePlanned(path)
      const run = () => withRealFile(path, constants.O_RDWR, (again) => overwrite(again, before))
      this.#undos.push({ path, spare, run })
      await overwrite(file, after)
    })
  }

  /** Named after the inode and created exclusively, the copy also keeps other Warrant processes off the file. */
  async #keepSpare(path: string, file: FileHandle, bytes: Buffer): Promise<string> {
    const spare = join(dirname(path), `.warrant-${(await file.stat({ bigint: true })).ino}.orig`)
    if (this.#spares.has(spare)) return spare
    await this.#createFile(spare, bytes, 0o600).catch((error: unknown) => {
      if (codeOf(error) !== 'EEXIST') throw error
      throw new Refusal(
        `Another patch is writing ${path}. Try again. If this lasts, that patch was cut off: ` +
          `compare the file with its old content in ${spare}, then delete that copy.`,
      )
    })
    this.#spares.add(spare)
    return spare
  }

  async #remove(path: string, entry: FileEntry | LinkEntry): Promise<void> {
    const spare = join(dirname(path), `.warrant-${randomUUID()}.orig`)
    await renameReal(path, spare)
    this.#spares.add(spare)
    this.#undos.push({ path, spare, run: () => moveBack(spare, path) })
    if (!sameContent(entry, await readEntry(spare))) throw changedSincePlanned(path)
  }

  async #move(path: string, to: string, entry: FileEntry | LinkEntry): Promise<void> {
    // A rename replaces whatever it finds, so the name is claimed first, with an empty file.
    await this.#createFile(to, Buffer.alloc(0), null)
    try {
      await renameReal(path, to)
      this.#undos.splice(-1, 1, { path, spare: to, run: () => moveBack(to, path) })
    } catch (error) {
      if (codeOf(error) !== 'EXDEV') throw error
      await this.#undos.pop()?.run()
      await this.#create(to, entry)
      await this.#remove(path, entry)
    }
  }
}

function remove(path: string): Promise<void> {
  return withPinnedPath(path, unlink)
}

async function moveBack(from: string, to: string): Promise<void> {
  if ((await readEntry(to)).kind !== 'missing') throw new Refusal(`Cannot restore ${to}: something else is there now.`)
  await renameReal(from, to)
}

/** Cuts the file last, so that it keeps the blocks which its old content would need on a full disk. */
async function overwrite(file: FileHandle, bytes: Buffer): Promise<void> {
  for (let at = 0; at < bytes.length;) at += (await file.write(bytes, at, bytes.length - at, at)).bytesWritten
  await file.truncate(bytes.length)
}
