import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { isReversible, type Outcome, type RepositoryChange, type RepositoryStep } from '../../../shared/repositories.ts'
import { objectFormatIn, ScratchRepository } from '../../git/scratch-repository.ts'
import { textIfAny } from '../../system/disk.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { Draft } from './draft.ts'
import { isObject, Kept, missingOf, moveGitFolder, putBack, refuseLinksTo } from './kept.ts'
import { reverseIndex, setStagedAside } from './reverse-index.ts'
import { type Direction, left, RefReversal, REVERSED } from './reverse-refs.ts'

export interface How {
  direction: Direction
  /** Says what would be done, and writes nothing into the repository. */
  preview: boolean
}

/** In a repository that works, a loose ref or an index from before would hide what has been done since. */
const REFS_AND_INDEX =
  /^(HEAD|\w+_HEAD|index|sharedindex\..+|packed-refs|(refs|reftable|logs|rebase-\w+|sequencer)\/.+)$/

const FOLDERS = ['objects', 'refs']

const isRepository = (gitFolder: string): boolean => existsSync(join(gitFolder, 'HEAD'))

type Outcomes = Map<RepositoryChange, Outcome | null>

/** A failure leaves these changes as they are, and stops no other. */
async function attempt(outcomes: Outcomes, changes: RepositoryChange[], work: () => Promise<unknown>): Promise<void> {
  await work().catch((error: unknown) => {
    for (const change of changes) outcomes.set(change, left(messageOf(error)))
  })
}

/** Reverses one turn's changes to refs, HEAD, the stash and the index in the draft. */
async function reverseIn(draft: Draft, changes: RepositoryChange[], indexes: Kept['indexes'], direction: Direction) {
  const undo = direction === 'undo'
  const outcomes: Outcomes = new Map()
  const was = new Map([...draft.heads.keys()].map((entry) => [entry, draft.commitOf(entry)]))
  const refs = new RefReversal(draft)
  // Switches are listed before refs. So a branch is back before HEAD returns to it, and is left before it is deleted.
  for (const change of undo ? changes.toReversed() : changes) {
    if (change.kind === 'ref-deleted' || change.kind === 'ref-rewritten')
      outcomes.set(change, undo ? await refs.undoRef(change) : refs.redoRef(change))
    if (change.kind === 'switched')
      outcomes.set(change, await refs.switchBack(change, direction, was.get(change.entry) ?? null))
  }
  const dropped = changes.filter((change) => change.kind === 'stash-dropped')
  for (const change of dropped.toSorted((a, b) => a.position - b.position))
    outcomes.set(change, refs.stash(change, direction))
  for (const index of indexes) {
    const chosen = changes.find((change) => change.kind === 'index' && change.entry === index.entry) ?? null
    const outcome = await reverseIndex(draft, index, { direction, was: was.get(index.entry) ?? null, chosen })
    if (chosen) outcomes.set(chosen, outcome)
  }
  return outcomes
}

/** The reversal of one or more turns' changes to one repository. */
class Reversal {
  readonly scratch: ScratchRepository
  readonly #how: How
  readonly #outcomes: Outcomes
  /** In a preview, which writes nothing: the repository as the turns so far would leave it. */
  #draft: Draft | null = null
  /** In a preview: it cannot be read now, but would be back by this turn. */
  #wouldBeBack = false

  constructor(scratch: ScratchRepository, how: How, outcomes: Outcomes) {
    this.scratch = scratch
    this.#how = how
    this.#outcomes = outcomes
  }

  async turn(changes: RepositoryChange[], kept: Kept, snapshots: SnapshotRepository): Promise<void> {
    const { direction, preview } = this.#how
    const moved = changes.find(({ kind }) => kind === 'repository-moved')
    const lost = changes.find(({ kind }) => kind === 'repository-lost')
    const within = changes.filter((change) => change !== moved && change !== lost)
    const gitFolder = (): string =>
      !isRepository(kept.gitFolder) && isRepository(kept.movedTo) ? kept.movedTo : kept.gitFolder

    if (moved?.certain) {
      const [from, to] = direction === 'undo' ? [kept.movedTo, kept.gitFolder] : [kept.gitFolder, kept.movedTo]
      if (isRepository(from))
        await attempt(this.#outcomes, [moved], () =>
          moveGitFolder(from, to, preview).then(() => this.#outcomes.set(moved, REVERSED)),
        )
    }
    const undone = direction === 'undo' && lost?.certain ? lost : null
    if (undone) await attempt(this.#outcomes, [undone], () => this.#bringBack(undone, kept, gitFolder(), snapshots))
    else if (lost?.certain) this.#outcomes.set(lost, left('Warrant does not delete or damage a repository.'))
    const replaced = undone && kept.lost?.changes.length && this.#outcomes.get(undone)?.kind !== 'left' ? undone : null
    if (within.length === 0 && !replaced) return
    // Git reads no repository without these folders, and a preview does not make them.
    const lacksFolders = FOLDERS.some((name) => !existsSync(join(gitFolder(), name)))
    if (this.#wouldBeBack || (preview && lacksFolders && isRepository(gitFolder())))
      return within.forEach((change) => this.#outcomes.set(change, REVERSED))

    await attempt(this.#outcomes, [...within, ...(replaced ? [replaced] : [])], async () => {
      const draft = await this.#open(gitFolder(), kept, snapshots)
      const outcomes = await reverseIn(draft, within, kept.indexes, direction)
      if (replaced)
        outcomes.set(replaced, (await this.#mergeInto(draft, kept, within)) ?? this.#outcomes.get(replaced) ?? null)
      await draft.check().catch((error: unknown) => {
        throw new Refusal(`Git has since pruned some of the history that this needs. ${messageOf(error)}`)
      })
      if (!preview) await draft.write()
      for (const [change, outcome] of outcomes) this.#outcomes.set(change, outcome)
    })
  }

  /** Puts back a repository's own files. */
  async #bringBack(change: RepositoryChange, { lost }: Kept, gitFolder: string, snapshots: SnapshotRepository) {
    refuseLinksTo(gitFolder)
    const stood = isRepository(gitFolder) && (await this.#isSound(gitFolder))
    if (stood && this.scratch.objectFormat !== lost?.objectFormat)
      throw new Refusal(`The repository in ${gitFolder} now uses another kind of hash. Move it away, and undo again.`)
    const wanted = (lost?.files ?? []).filter(({ path }) => !stood || !REFS_AND_INDEX.test(path))
    const files = missingOf(gitFolder, wanted)
    if (files.length > 0) this.#outcomes.set(change, REVERSED)
    if (!this.#how.preview) {
      for (const name of FOLDERS) await mkdir(join(gitFolder, name), { recursive: true })
      await putBack(snapshots, gitFolder, files)
    } else if (stood) await putBack(snapshots, this.scratch.folder, files.filter(isObject))
    else this.#wouldBeBack = true
  }

  async #isSound(gitFolder: string): Promise<boolean> {
    try {
      await this.#configure(gitFolder)
      await (await Draft.read(gitFolder, this.scratch)).index('')
      return true
    } catch {
      return false
    }
  }

  /** Where another repository stands, what the old one held comes back into it, where its name is free or else aside. */
  async #mergeInto(draft: Draft, { lost }: Kept, reversed: RepositoryChange[]): Promise<Outcome | null> {
    const changes = (lost?.changes ?? []).filter(({ kind }) => kind !== 'index')
    const outcomes = [...(await reverseIn(draft, changes, [], 'undo')).values()]
    if (!reversed.some(({ kind, certain }) => kind === 'index' && certain))
      for (const index of lost?.indexes ?? []) outcomes.push(await setStagedAside(draft, index))
    const first = (kind: Outcome['kind']) => outcomes.find((outcome) => outcome?.kind === kind)
    return first('aside') ?? first('reversed') ?? null
  }

  async #configure(gitFolder: string): Promise<void> {
    const objects = join(gitFolder, 'objects')
    await this.scratch.configure({
      objectFormat: objectFormatIn(await textIfAny(join(gitFolder, 'config'))),
      objects: [objects],
      shallow: await textIfAny(join(gitFolder, 'shallow')),
      writeTo: this.#how.preview ? undefined : objects,
    })
  }

  async #open(gitFolder: string, { pack }: Kept, snapshots: SnapshotRepository): Promise<Draft> {
    const { preview } = this.#how
    if (!isRepository(gitFolder)) throw new Refusal(`There is no repository in ${gitFolder} any more.`)
    for (const name of FOLDERS) {
      refuseLinksTo(join(gitFolder, name))
      if (!preview) await mkdir(join(gitFolder, name), { recursive: true })
    }
    await this.#configure(gitFolder)
    const target = preview ? this.scratch.folder : gitFolder
    await putBack(snapshots, target, missingOf(target, pack))
    return (this.#draft = (preview && this.#draft) || (await Draft.read(gitFolder, this.scratch)))
  }
}

/**
 * Undoes or redoes turns' changes to repositories, given with the oldest first. It takes nothing from anyone, and
 * after a crash it can be run again. A change that needs nothing has no step.
 */
export async function reverseChanges(
  snapshots: SnapshotRepository,
  changes: RepositoryChange[],
  how: How,
): Promise<RepositoryStep[]> {
  const turns = [...Map.groupBy(changes.filter(isReversible), ({ kept }) => kept)]
  const outcomes: Outcomes = new Map()
  const reversals = new Map<string, Reversal>()
  try {
    for (const [blob, turn] of how.direction === 'undo' ? turns.toReversed() : turns) {
      await attempt(outcomes, turn, async () => {
        const kept = Kept.parse(JSON.parse((await snapshots.read(blob)).toString()))
        for (const place of ['gitFolder', 'movedTo'] as const) kept[place] = resolve(snapshots.root, kept[place])
        const reversal =
          reversals.get(kept.gitFolder) ??
          new Reversal(await ScratchRepository.create(snapshots.warrantHome), how, outcomes)
        reversals.set(kept.gitFolder, reversal)
        await reversal.turn(turn, kept, snapshots)
      })
    }
  } finally {
    for (const { scratch } of reversals.values()) await scratch.remove()
  }
  return changes.flatMap((change) => {
    const outcome = outcomes.get(change)
    return outcome ? { change, outcome } : []
  })
}
