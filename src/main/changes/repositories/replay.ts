import { copyFile, link, mkdir, rm, writeFile } from 'node:fs/promises'
import { dirname, join, posix, resolve } from 'node:path'
import { type Contents, listIndex, readContents } from '../../git/contents.ts'
import { objectFormatIn, type ScratchRepository } from '../../git/scratch-repository.ts'
import { inBatches, textIfAny } from '../../system/disk.ts'
import { isLink, type Backup } from './backup.ts'
import { differing, holds, type Recorded, type Span, type State } from './record.ts'

/** Whether a file of a git folder holds refs, the stash or an index. */
export const holdsState = (path: string): boolean =>
  /^(worktrees\/[^/]+\/)?(HEAD|index|sharedindex\.\w+|packed-refs|refs\/.+|reftable\/.+|logs\/refs\/stash)$/.test(path)

/** Lets git read a repository as it was at one moment after another. */
export class Replay {
  readonly scratch: ScratchRepository
  readonly #recorded: Recorded
  readonly #backup: Backup
  readonly #backups: Backup[]
  #shown: State | null = null
  #readable: State | null = null
  #shallow = ''

  /** `backups` are those of all the turn's repositories, since one may borrow from another. */
  constructor(scratch: ScratchRepository, recorded: Recorded, backup: Backup, backups: Backup[]) {
    this.scratch = scratch
    this.#recorded = recorded
    this.#backup = backup
    this.#backups = backups
  }

  /** After a failure the scratch folder is still one that git can work in. */
  async contents(state: State): Promise<Contents> {
    try {
      const contents = await readContents(this.scratch.git, await this.#show(state))
      this.#readable = state
      return contents
    } catch (error) {
      if (this.#readable) await this.#show(this.#readable)
      throw error
    }
  }

  /** `git status` writes the index anew with the same entries, so this is asked far more often than the rest. */
  async hasSameEntries({ from, to }: Span): Promise<boolean> {
    const listed = async (state: State): Promise<Buffer> => {
      const listing = state.listing.filter(([path]) => !path.startsWith('refs/'))
      const entries = await this.#show({ ...state, listing })
      return Buffer.concat(await Promise.all(entries.map((entry) => listIndex(this.scratch.git, { entry }))))
    }
    return (await listed(from)).equals(await listed(to))
  }

  async objectFormat(state: State): Promise<string> {
    return objectFormatIn(await this.#textOf(state, 'config'))
  }

  async #textOf({ listing }: State, wanted: string): Promise<string> {
    const [path, stamp] = listing.find(([each]) => each === wanted) ?? []
    return path && stamp ? textIfAny(this.#backup.copyOf(path, stamp)) : ''
  }

  /** Returns the checkouts that it had. */
  async #show(state: State): Promise<string[]> {
    await this.#placeFiles(state)
    const own = join(this.#recorded.latest?.gitFolder ?? state.gitFolder, 'objects')
    const borrowed = (await this.#textOf(state, 'objects/info/alternates')).split('\n').filter(Boolean)
    const mirrored = this.#backups.map(({ folder }) => join(folder, 'objects'))
    this.#shallow += await this.#textOf(state, 'shallow')
    await this.scratch.configure({
      objectFormat: await this.objectFormat(state),
      reftable: holds(state, 'reftable/tables.list'),
      objects: [...mirrored, own, ...borrowed.map((line) => resolve(own, line))],
      shallow: this.#shallow,
    })
    const entries = this.#recorded.checkouts.map(({ entry }) => entry)
    const present = entries.filter((entry) => holds(state, posix.join(entry, 'HEAD')))
    for (const entry of present.filter(Boolean))
      await writeFile(join(this.scratch.folder, entry, 'commondir'), '../..\n')
    return present
  }

  async #placeFiles(state: State): Promise<void> {
    const at = (path: string): string => join(this.scratch.folder, path)
    const shown = this.#shown
    const changed = new Set(differing(shown ?? { ...state, listing: [] }, state).filter(holdsState))
    const old = (shown?.listing ?? []).filter(([path]) => changed.has(path))
    await inBatches(old, ([path]) => rm(at(path), { force: true }))
    this.#shown = state
    const files = state.listing.filter(([path]) => changed.has(path))
    // A ref can take the name of a folder of refs that is now empty.
    if (shown) await inBatches(files, ([path]) => rm(at(path), { recursive: true, force: true }))
    for (const folder of new Set(files.map(([path]) => dirname(at(path))))) await mkdir(folder, { recursive: true })
    await inBatches(files, async ([path, stamp, mode]) => {
      const copy = this.#backup.copyOf(path, stamp)
      if (!isLink(mode)) return link(copy, at(path)).catch(() => copyFile(copy, at(path)))
      // How git once wrote HEAD. Any other link leads out of the record.
      const target = await textIfAny(copy)
      if (target.startsWith('refs/')) await writeFile(at(path), `ref: ${target}\n`)
    })
  }
}
