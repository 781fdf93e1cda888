import type { Head, RepositoryChange, Sample } from '../../../shared/repositories.ts'
import { shown } from '../../git/formats.ts'
import type { ScratchRepository } from '../../git/scratch-repository.ts'
import type { IndexChange } from './kept.ts'
import type { Move, RepositoryMoves } from './moves.ts'

const SAMPLED = 5

/** A change, before it is known where its content is kept. */
export type Found = {
  [Kind in RepositoryChange['kind']]: Omit<Extract<RepositoryChange, { kind: Kind }>, 'id' | 'repository' | 'kept'>
}[RepositoryChange['kind']]

export const sampleOf = (all: string[]): Sample => ({ first: all.slice(0, SAMPLED), count: all.length })

const isBranch = (ref: string): boolean => ref.startsWith('refs/heads/')

/** The objects that an index's lines name. */
const idsIn = (entry: string): string[] => entry.split('\n').flatMap((line) => line.split(' ')[1] ?? [])

export interface Description {
  changes: Found[]
  indexes: IndexChange[]
  /** The objects that an undo or a redo needs, and that no ref may lead to. */
  needed: string[]
}

/** Makes changes of a turn's moves. */
export async function describe(moves: RepositoryMoves, scratch: ScratchRepository): Promise<Description> {
  const description: Description = { changes: [], indexes: [], needed: [] }
  const made: Move<string | null>[] = []
  for (const move of moves.heads.all()) made.push(...(await addHead(description, move, moves, scratch)))
  for (const move of moves.refs.all()) if (await addRef(description, move, moves, scratch)) made.push(move)
  const tips = made.flatMap(({ after }) => after ?? [])
  const subjects = made.length > 0 ? await newCommits(tips, moves, scratch) : []
  const certain = made.every(({ evidence }) => evidence !== 'unknown')
  if (subjects.length > 0) description.changes.push({ kind: 'committed', certain, subjects: sampleOf(subjects) })
  addStash(description, moves)
  addIndexes(description, moves)
  return description
}

async function count(
  before: string,
  after: string,
  scratch: ScratchRepository,
): Promise<{ lost: number; gained: number }> {
  const output = await scratch.git(['rev-list', '--left-right', '--count', `${before}...${after}`, '--'])
  const [lost = 0, gained = 0] = output.toString().split('\t').map(Number)
  return { lost, gained }
}

/** Returns it as a move of a ref where HEAD is detached, and so may have been committed to. */
async function addHead(to: Description, move: Move<Head>, moves: RepositoryMoves, scratch: ScratchRepository) {
  const { key: entry, evidence, ...places } = move
  const { first, last } = moves
  const before = { ...places.before, commit: places.before.commit ?? first?.get(places.before.ref ?? '') ?? null }
  const after = { ...places.after, commit: places.after.commit ?? last.get(places.after.ref ?? '') ?? null }
  const detached = after.ref ? [] : [{ key: 'HEAD', before: null, after: after.commit, evidence }]
  if (!before.ref && !after.ref && before.commit && after.commit) {
    const { lost } = await count(before.commit, after.commit, scratch)
    if (lost === 0 && (await newCommits([after.commit], moves, scratch)).length > 0) return detached
  }
  to.changes.push({ kind: 'switched', certain: evidence === 'sure', entry, before, after })
  if (!before.ref && before.commit) to.needed.push(before.commit)
  return detached
}

/** Whether it is a branch that was made or moved forward. */
async function addRef(to: Description, move: Move<string | null>, moves: RepositoryMoves, scratch: ScratchRepository) {
  const { key: ref, before, after, evidence } = move
  const certain = evidence !== 'unknown'
  const checkouts = [...moves.checkouts.values()]
  const checkedOut = checkouts.some(({ first, last }) => ref === first.ref || ref === last.ref)
  if (before === null) {
    const wasUnborn = checkouts.some(({ first }) => first.ref === ref)
    if (!wasUnborn) to.changes.push({ kind: 'ref-created', certain, ref })
    return isBranch(ref)
  }
  const counts = after && isBranch(ref) ? await count(before, after, scratch) : null
  if (after && counts?.lost === 0) {
    const committed = (await newCommits([after], moves, scratch)).length > 0
    if (!committed) to.changes.push({ kind: 'ref-advanced', certain, ref, gained: counts.gained })
    return committed
  }
  to.needed.push(before)
  if (after === null) to.changes.push({ kind: 'ref-deleted', certain, ref, before })
  else {
    // The branch that is checked out goes back only together with its files.
    const sure = checkedOut ? evidence === 'sure' : certain
    to.changes.push({ kind: 'ref-rewritten', certain: sure, ref, before, after, lost: 0, gained: 0, ...counts })
  }
  return false
}

/** The subjects of those that were neither there before nor fetched, the oldest first. */
async function newCommits(tips: string[], moves: RepositoryMoves, scratch: ScratchRepository): Promise<string[]> {
  const { first, fetched, checkouts } = moves
  const heads = [...checkouts.values()].flatMap((checkout) => checkout.first.commit ?? [])
  const known = [...(first?.values() ?? []), ...heads, ...fetched]
  const lines = await scratch.walk(['--ignore-missing', '--reverse', '--format=%x09%s'], tips, known)
  return lines.flatMap((line) => (line.startsWith('\t') ? line.slice(1) : []))
}

function addStash(to: Description, moves: RepositoryMoves): void {
  for (const { key, before, after, evidence } of moves.stash.all()) {
    const certain = evidence !== 'unknown'
    if (after) to.changes.push({ kind: 'stashed', certain, message: after.message })
    if (!before) continue
    to.changes.push({ kind: 'stash-dropped', certain, ...before, position: moves.positions.get(key) ?? 0 })
    to.needed.push(key)
  }
}

function addIndexes(to: Description, { checkouts }: RepositoryMoves): void {
  for (const [entry, { first, last, paths, sparse }] of checkouts) {
    const moves = paths.all().filter(({ before, after }) => before.staged || after.staged)
    const changed = moves.map(({ key, before, after }) => ({ path: key, before, after }))
    to.indexes.push({ entry, before: first.commit, after: last.commit, sparse: [...sparse], paths: changed })
    for (const side of moves.flatMap((move) => [move.before, move.after]))
      if (side.staged) to.needed.push(...idsIn(side.entry))
    // Committing what is staged, or taking a commit back into the index, leaves the index as it is.
    const restaged = moves.filter((move) => move.before.entry !== move.after.entry)
    if (restaged.length === 0) continue
    const pathsOf = (wasStaged: boolean) =>
      sampleOf(restaged.flatMap((move) => (move.before.staged === wasStaged ? shown(move.key) : [])))
    const certain = restaged.every(({ evidence }) => evidence === 'sure')
    to.changes.push({ kind: 'index', certain, entry, staged: pathsOf(false), unstaged: pathsOf(true) })
  }
}
