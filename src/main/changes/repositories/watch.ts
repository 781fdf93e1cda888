import { lstatSync, readdirSync } from 'node:fs'
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { join, relative } from 'node:path'
import pLimit from 'p-limit'
import * as z from 'zod'
import type { Irreversible } from '../../../shared/access.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { RepositoryChange } from '../../../shared/repositories.ts'
import { type Checkout, checkoutAround, checkoutAt } from '../../git/checkouts.ts'
import { identityOf, stampAt, textIfAny } from '../../system/disk.ts'
import { isInside } from '../../system/paths.ts'
import { nameFor } from '../snapshots/object-store.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { Backup } from './backup.ts'
import { changesIn } from './compare.ts'
import { differing, type Evidence, Recorded } from './record.ts'

/** After this long, a turn that was cut off and never looked at again no longer holds on to the backups. */
const ABANDONED_MS = 30 * 24 * 60 * 60 * 1000

/** Whatever git does to a repository changes one of these, a folder of refs, or a checkout's own. */
const SIGNS = ['packed-refs', 'reftable', 'logs/refs/stash', 'objects', 'objects/pack', 'config', 'hooks', 'info']
const CHECKOUT_SIGNS = ['HEAD', 'index', 'reftable']
/** A script can write a file in place, which its folder does not show. So the first few are looked at one by one. */
const WRITTEN_IN_PLACE = { files: /^(hooks\/(?!.*\.sample$)|refs\/(?!remotes\/)|\.\.\/)/, most: 40 }

export interface WatchOptions {
  /** Holds the backups, and keeps what was lost. */
  snapshots: SnapshotRepository
  owner: string
  /** The folders that the turn can write. */
  roots: () => string[]
  /** The folders within them that hold a `.git`. */
  nested: () => string[]
}

interface Watched {
  recorded: Recorded
  backup: Backup
  gitFolder: string
  /** Paths with their stamps. While these are the same, so is the repository. Null when it must be looked through. */
  signs: [string, string][] | null
  /** Why the latest look could not record it. */
  failure: string | null
}

/**
 * Follows git's own state through one turn: refs, stash, index, and the repositories themselves. It looks before and
 * after each command, which takes a few `stat` calls unless something changed, and runs git only at the end.
 */
export class RepositoryWatch {
  /** By folder, why its repository could not be recorded or compared. */
  readonly failures = new Map<string, string>()
  readonly #options: WatchOptions
  readonly #watched: Watched[] = []
  readonly #oneAtATime = pLimit(1)
  #folder: string
  #commands = { begun: 0, running: 0 }

  /** Starts the record, which overlaps the model's thinking. */
  constructor(options: WatchOptions, earlier?: { folder: string; recorded: Recorded[] }) {
    this.#options = options
    this.#folder = earlier?.folder ?? ''
    for (const recorded of earlier?.recorded ?? []) this.#watch(recorded)
    if (!earlier) void this.look()
  }

  /** Takes up the record of a turn that was cut off. Null if it left none. */
  static async resume(options: WatchOptions): Promise<RepositoryWatch | null> {
    const folder = await options.snapshots.folder('repositories')
    const text = await textIfAny(recordFile(folder, options.owner))
    return text ? new RepositoryWatch(options, { folder, recorded: z.array(Recorded).parse(JSON.parse(text)) }) : null
  }

  /** What would be lost for good if a command deleted it. */
  get unkept(): Irreversible[] {
    const why = 'It is too large to copy, and on another disk than Warrant’s data.'
    return this.#watched.flatMap(({ backup, gitFolder, failure }) =>
      failure
        ? [{ path: gitFolder, why: failure }]
        : [...backup.unkept].map((path) => ({ path: join(gitFolder, path), why })),
    )
  }

  /** Records what is new. `background` says that something of the turn's has run unwatched since the last look. */
  look({ background } = { background: false }): Promise<void> {
    return this.#oneAtATime(() => this.#look(this.#commands.running > 0 ? 'likely' : background ? 'unknown' : null))
  }

  /** Call it before a command, and what it returns afterwards, with whether evidence shows that the command alone wrote. */
  async open(since: { background: boolean }): Promise<(sure: boolean) => Promise<void>> {
    await this.look(since)
    this.#commands.begun++
    this.#commands.running++
    return (sure) =>
      this.#oneAtATime(async () => {
        await this.#look(sure ? 'sure' : 'likely')
        this.#commands.running--
      })
  }

  /** Says what the turn did, and gives its owner all that an undo needs. */
  async finish({ background }: { background: boolean }): Promise<RepositoryChange[]> {
    const { snapshots, owner } = this.#options
    const ran = background || this.#commands.begun > 0
    if (!ran && this.#watched.every(({ recorded }) => recorded.spans.length === 0)) return []
    await this.look({ background })
    return this.#oneAtATime(async () => {
      const changes: RepositoryChange[] = []
      const backups = this.#watched.map(({ backup }) => backup)
      for (const watched of this.#watched) {
        const { recorded, backup, gitFolder } = watched
        try {
          // One loose object's deletion shows in none of the signs.
          await backup.takeObjects(gitFolder)
          for (const change of await changesIn(recorded, { backup, backups, snapshots, owner })) changes.push(change)
        } catch (error) {
          this.#failed(watched, 'compare', error)
        }
      }
      return changes
    })
  }

  /** Deletes the record, and with the last of them all that the backups hold beyond the repositories as they are. */
  release(): Promise<void> {
    return this.#oneAtATime(async () => {
      if (!this.#folder) return
      await rm(recordFile(this.#folder, this.#options.owner), { force: true })
      for (const { recorded, backup } of this.#watched) {
        if (!recorded.latest || this.#isReliedOn()) continue
        if (recorded.latest.gitFolder === recorded.origin) await backup.trim(recorded.latest.listing)
        else await rm(backup.folder, { recursive: true, force: true })
      }
      // A turn without a command may not have waited to learn of the nested ones.
      if (this.#commands.begun === 0) return
      for (const name of await readdir(this.#folder)) {
        const folder = join(this.#folder, name)
        const stays = name === 'turns' || this.#watched.some(({ backup }) => backup.folder === folder)
        if (!stays && !this.#isReliedOn()) await rm(folder, { recursive: true, force: true })
      }
      // What is left over goes with the next turn.
    }).catch(() => {})
  }

  #isReliedOn(): boolean {
    const turns = join(this.#folder, 'turns')
    const since = Date.now() - ABANDONED_MS
    return readdirSync(turns).some(
      (name) => (lstatSync(join(turns, name), { throwIfNoEntry: false })?.mtimeMs ?? 0) > since,
    )
  }

  #watch(recorded: Recorded): Watched {
    const backup = new Backup(join(this.#folder, nameFor(recorded.origin)))
    const gitFolder = recorded.latest?.gitFolder ?? recorded.origin
    const watched = { recorded, backup, gitFolder, signs: null, failure: null }
    this.#watched.push(watched)
    return watched
  }

  #add(gitFolder: string, checkout: Checkout | null): void {
    let watched = this.#watched.find((each) => each.gitFolder === gitFolder)
    if (!watched) {
      const identity = identityOf(gitFolder)
      watched = this.#watched.find(
        ({ recorded: { latest, spans } }) => identity === (spans[0]?.from ?? latest)?.identity,
      )
      if (watched) Object.assign(watched, { gitFolder, signs: null })
    }
    watched ??= this.#watch({ origin: gitFolder, checkouts: [], latest: null, spans: [] })
    if (!checkout || watched.recorded.checkouts.some(({ entry }) => entry === checkout.entry)) return
    watched.recorded.checkouts.push({ top: checkout.top, entry: checkout.entry })
    watched.signs = null
  }

  #discovered() {
    const roots = this.#options.roots()
    const own = roots.flatMap((root) => checkoutAround(root) ?? [])
    // A command can write a `.git` file that leads anywhere.
    const reachable = [...roots, ...own.map(({ gitFolder }) => gitFolder)]
    const nested = this.#options.nested().flatMap((top) => checkoutAt(top) ?? [])
    return [...own, ...nested.filter(({ gitFolder }) => reachable.some((folder) => isInside(folder, gitFolder)))]
  }

  /** With no evidence, what changed is the user's. */
  async #look(evidence: Evidence | null): Promise<void> {
    const { snapshots, owner } = this.#options
    try {
      const found = this.#discovered()
      if (found.length > 0 && !this.#folder) {
        const folder = await snapshots.folder('repositories')
        await mkdir(join(folder, 'turns'), { recursive: true })
        // From now on no other turn trims the backups.
        await writeFile(recordFile(folder, owner), '')
        this.#folder = folder
      }
      for (const checkout of found) this.#add(checkout.gitFolder, checkout)
      let changed = false
      // The list grows by the submodules that are found on the way.
      for (const watched of this.#watched) {
        if (!watched.failure && watched.signs?.every(([path, stamp]) => stampAt(path) === stamp)) continue
        changed = true
        await this.#record(watched, evidence).catch((error: unknown) => this.#failed(watched, 'record', error))
      }
      if (!changed) return
      const file = recordFile(this.#folder, owner)
      const temporary = join(this.#folder, `record-${nameFor(owner)}`)
      await writeFile(temporary, JSON.stringify(this.#watched.map(({ recorded }) => recorded)))
      await rename(temporary, file)
    } catch (error) {
      for (const watched of this.#watched) this.#failed(watched, 'record', error)
      this.failures.set(snapshots.root, `Cannot record git’s branches, stash and index: ${messageOf(error)}`)
    }
  }

  async #record(watched: Watched, evidence: Evidence | null): Promise<void> {
    const { recorded, backup, gitFolder } = watched
    watched.signs = watched.failure = null
    const stamped = (paths: string[]): [string, string][] =>
      paths.map((path) => [join(gitFolder, path), stampAt(join(gitFolder, path))])
    const own = recorded.checkouts.flatMap(({ entry }) => CHECKOUT_SIGNS.map((name) => join(entry, name)))
    const signs = stamped([...SIGNS, ...own])
    // The `.git` file of a submodule or a linked worktree lies outside the git folder, and no snapshot has it.
    const pointers = recorded.checkouts.map(({ top }) =>
      relative(recorded.origin, join(top, '.git')).replaceAll('\\', '/'),
    )
    const { listing, refFolders, modules } = await backup.takeFiles(gitFolder, pointers.filter(Boolean))
    await backup.takeObjects(gitFolder)
    for (const module of modules) this.#add(join(gitFolder, module), null)

    const [from, to] = [recorded.latest, { gitFolder, identity: identityOf(gitFolder), listing }]
    const last = recorded.spans.at(-1)
    if (!from) backup.stale = new Set(backup.gone)
    if (!from || from.gitFolder !== gitFolder || differing(from, to).length > 0) {
      recorded.latest = to
      if (from && evidence && last?.to === from && last.evidence === evidence) last.to = to
      else if (from && evidence) recorded.spans.push({ from, to, evidence })
    }
    const inPlace = listing.filter(([path]) => WRITTEN_IN_PLACE.files.test(path)).slice(0, WRITTEN_IN_PLACE.most)
    watched.signs = [...signs, ...stamped(inPlace.map(([path]) => path)), ...refFolders]
  }

  #failed(watched: Watched, verb: string, error: unknown): void {
    const { checkouts, origin } = watched.recorded
    watched.failure = `Cannot ${verb} git’s branches, stash and index: ${messageOf(error)}`
    this.failures.set(checkouts[0]?.top ?? origin, watched.failure)
  }
}

const recordFile = (folder: string, owner: string): string => join(folder, 'turns', nameFor(owner))
