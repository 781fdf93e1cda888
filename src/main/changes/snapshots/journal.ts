import { randomUUID } from 'node:crypto'
import { constants } from 'node:fs'
import { lstat, mkdir, rename, rm, rmdir, symlink, unlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { codeOf } from '../../../shared/errors.ts'
import { asRefusal, withPinnedPath, withRealFile } from '../../access/real-path.ts'
import type { Step } from '../../patch/draft.ts'
import { Transaction } from '../../patch/transaction.ts'

type Entry = Pick<Transaction, 'commit' | 'rollBack'>

/** A patch's transaction, with what no patch does: links, modes, and folders that give way to files. Paths are real. */
export class Journal {
  readonly #entries: Entry[] = []

  create(path: string, bytes: Buffer, mode: number | null): Promise<void> {
    return this.#run({ kind: 'create', path, entry: { kind: 'file', bytes, mode, inode: null } })
  }

  rewrite(path: string, before: Buffer, after: Buffer): Promise<void> {
    return this.#run({ kind: 'rewrite', path, before, after })
  }

  remove(path: string, bytes: Buffer, isLink: boolean): Promise<void> {
    const file = { kind: 'file', bytes, mode: null, inode: null } as const
    return this.#run({ kind: 'remove', path, entry: isLink ? { kind: 'link', target: bytes.toString() } : file })
  }

  async link(path: string, target: Buffer): Promise<void> {
    await this.#pinned(path, (pinned) => symlink(target, pinned))
    this.#record(path, () => withPinnedPath(path, unlink))
  }

  /** If what is there already is no real folder, the next step is refused. */
  async makeFolder(path: string, mode: number | null): Promise<void> {
    try {
      await this.#pinned(path, (pinned) => mkdir(pinned, mode === null ? 0o777 : mode | 0o700))
      this.#record(path, () => withPinnedPath(path, rmdir))
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error
    }
  }

  /** Whoever can read the file may run it. */
  async setExecutable(path: string, executable: boolean): Promise<void> {
    const old = (await this.#pinned(path, (pinned) => lstat(pinned))).mode & 0o7777
    if (Boolean(old & 0o100) === executable) return
    const change = (mode: number) => withRealFile(path, constants.O_RDONLY, (file) => file.chmod(mode))
    await change(executable ? old | 0o100 | ((old & 0o044) >> 2) : old & ~0o111).catch(failedAt(path))
    this.#record(path, () => change(old))
  }

  /** Moves a folder out of the way, to be deleted at the end. Returns where it is meanwhile. */
  async setAside(path: string): Promise<string> {
    const aside = join(dirname(path), `.warrant-${randomUUID()}.orig`)
    const move = (from: string, to: string) =>
      this.#pinned(from, (source) => withPinnedPath(to, (target) => rename(source, target)))
    await move(path, aside)
    this.#record(
      path,
      () => move(aside, path),
      () => withPinnedPath(aside, (pinned) => rm(pinned, { recursive: true })),
    )
    return aside
  }

  async commit(): Promise<void> {
    // The files are restored by now. A leftover that cannot be removed must not make that look refused.
    for (const entry of this.#entries) await entry.commit().catch(() => {})
  }

  /** Returns what could not be put back. */
  async rollBack(): Promise<string[]> {
    const problems: string[] = []
    for (const entry of this.#entries.toReversed()) problems.push(...(await entry.rollBack()))
    return problems
  }

  #run(step: Step): Promise<void> {
    const transaction = new Transaction()
    this.#entries.push(transaction)
    return transaction.run(step).catch(failedAt(step.path))
  }

  #pinned<Result>(path: string, act: (pinned: string) => Promise<Result>): Promise<Result> {
    return withPinnedPath(path, act).catch(failedAt(path))
  }

  #record(path: string, undo: () => Promise<void>, commit = () => Promise.resolve()): void {
    const rollBack = () =>
      undo().then(
        () => [],
        (error: unknown) => [asRefusal(error, `Cannot put back ${path}`).message],
      )
    this.#entries.push({ commit, rollBack })
  }
}

const failedAt =
  (path: string) =>
  (error: unknown): never => {
    throw asRefusal(error, `Cannot restore ${path}`)
  }
