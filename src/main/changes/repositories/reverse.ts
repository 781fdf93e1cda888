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
interface Reversal extends How {
  snapshots: SnapshotRepository
  scratch: ScratchRepository
  outcomes: Outcomes
  /** In a preview, which writes nothing: the repository as the turns so far would leave it. */
  draft?: Draft
  /** In a preview: it cannot be read now, but would be back by this turn. */
  wouldBeBack?: boolean
}

async function reverseTurn(reversal: Reversal, changes: RepositoryChange[], kept: Kept): Promise<void> {
  const { direction, preview, outcomes } = reversal
  const moved = changes.find(({ kind }) => kind === 'repository-moved')
  const lost = changes.find(({ kind }) => kind === 'repository-lost')
  const within = changes.filter((change) => change !== moved && change !== lost)
  const gitFolder = (): string =>
    !isRepository(kept.gitFolder) && isRepository(kept.movedTo) ? kept.movedTo : kept.gitFolder

  if (moved?.certain) {
    const [from, to] = direction === 'undo' ? [kept.movedTo, kept.gitFolder] : [kept.gitFolder, kept.movedTo]
    if (isRepository(from))
      await attempt(outcomes, [moved], () => moveGitFolder(from, to, preview).then(() => outcomes.set(moved, REVERSED)))
  }
  const undone = direction === 'undo' && lost?.certain ? lost : null
  if (undone) await attempt(outcomes, [undone], () => bringBack(reversal, undone, kept, gitFolder()))
  else if (lost?.certain) outcomes.set(lost, left('Warrant does not delete or damage a repository.'))
  const replaced = undone && kept.lost?.changes.length && outcomes.get(undone)?.kind !== 'left' ? undone : null
  if (within.length === 0 && !replaced) return
  // Git reads no repository without these folders, and a preview does not make them.
  const lacksFolders = FOLDERS.some((name) => !existsSync(join(gitFolder(), name)))
  if (reversal.wouldBeBack || (preview && lacksFolders && isRepository(gitFolder())))
    return within.forEach((change) => outcomes.set(change, REVERSED))

  await attempt(outcomes, [...within, ...(replaced ? [replaced] : [])], async () => {
    const draft = await open(reversal, gitFolder(), kept)
    const drafted = await reverseIn(draft, within, kept.indexes, direction)
    if (replaced) drafted.set(replaced, (await mergeInto(draft, kept, within)) ?? outcomes.get(replaced) ?? null)
    await draft.check().catch((error: unknown) => {
      throw new Refusal(`Git has since pruned some of the history that this needs. ${messageOf(error)}`)
    })
    if (!preview) await draft.write()
    for (const [change, outcome] of drafted) outcomes.set(change, outcome)
  })
}

/** Puts back a repository's own files. */
async function bringBack(reversal: Reversal, change: RepositoryChange, { lost }: Kept, gitFolder: string) {
  const { snapshots, scratch, preview, outcomes } = reversal
  refuseLinksTo(gitFolder)
  const stood = isRepository(gitFolder) && (await isSound(reversal, gitFolder).catch(() => false))
  if (stood && scratch.objectFormat !== lost?.objectFormat)
    throw new Refusal(`The repository in ${gitFolder} now uses another kind of hash. Move it away, and undo again.`)
  const wanted = (lost?.files ?? []).filter(({ path }) => !stood || !REFS_AND_INDEX.test(path))
  const files = missingOf(gitFolder, wanted)
  if (files.length > 0) outcomes.set(change, REVERSED)
  if (!preview) {
    for (const name of FOLDERS) await mkdir(join(gitFolder, name), { recursive: true })
    await putBack(snapshots, gitFolder, files)
  } else if (stood) await putBack(snapshots, scratch.folder, files.filter(isObject))
  else reversal.wouldBeBack = true
}

/** Throws if git cannot read its refs or its index. */
async function isSound(reversal: Reversal, gitFolder: string): Promise<true> {
  await configure(reversal, gitFolder)
  await (await Draft.read(gitFolder, reversal.scratch)).index('')
  return true
}

/** Where another repository stands, what the old one held comes back into it, where its name is free or else aside. */
async function mergeInto(draft: Draft, { lost }: Kept, reversed: RepositoryChange[]): Promise<Outcome | null> {
  const changes = (lost?.changes ?? []).filter(({ kind }) => kind !== 'index')
  const outcomes = [...(await reverseIn(draft, changes, [], 'undo')).values()]
  if (!reversed.some(({ kind, certain }) => kind === 'index' && certain))
    for (const index of lost?.indexes ?? []) outcomes.push(await setStagedAside(draft, index))
  const first = (kind: Outcome['kind']) => outcomes.find((outcome) => outcome?.kind === kind)
  return first('aside') ?? first('reversed') ?? null
}

async function configure({ scratch, preview }: Reversal, gitFolder: string): Promise<void> {
  const objects = join(gitFolder, 'objects')
  await scratch.configure({
    objectFormat: objectFormatIn(await textIfAny(join(gitFolder, 'config'))),
    objects: [objects],
    shallow: await textIfAny(join(gitFolder, 'shallow')),
    writeTo: preview ? undefined : objects,
  })
}

async function open(reversal: Reversal, gitFolder: string, { pack }: Kept): Promise<Draft> {
  const { snapshots, scratch, preview } = reversal
  if (!isRepository(gitFolder)) throw new Refusal(`There is no repository in ${gitFolder} any more.`)
  for (const name of FOLDERS) {
    refuseLinksTo(join(gitFolder, name))
    if (!preview) await mkdir(join(gitFolder, name), { recursive: true })
  }
  await configure(reversal, gitFolder)
  const target = preview ? scratch.folder : gitFolder
  await putBack(snapshots, target, missingOf(target, pack))
  return preview ? (reversal.draft ??= await Draft.read(gitFolder, scratch)) : Draft.read(gitFolder, scratch)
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
        const known = reversals.get(kept.gitFolder)
        const scratch = known?.scratch ?? (await ScratchRepository.create(snapshots.warrantHome))
        const reversal = known ?? { ...how, snapshots, scratch, outcomes }
        reversals.set(kept.gitFolder, reversal)
        await reverseTurn(reversal, turn, kept)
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
