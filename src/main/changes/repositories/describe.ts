import type { Head, RepositoryChange, Sample } from '../../../shared/repositories.ts'
import { shown } from '../../git/contents.ts'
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

/** Makes changes of a turn's moves. */
export class Description {
  readonly changes: Found[] = []
  readonly indexes: IndexChange[] = []
  /** The objects that an undo or a redo needs, and that no ref may lead to. */
  readonly needed: string[] = []
  readonly #moves: RepositoryMoves
  readonly #scratch: ScratchRepository

  private constructor(moves: RepositoryMoves, scratch: ScratchRepository) {
    this.#moves = moves
    this.#scratch = scratch
  }

  static async of(moves: RepositoryMoves, scratch: ScratchRepository): Promise<Description> {
    const description = new Description(moves, scratch)
    const made: Move<string | null>[] = []
    for (const move of moves.heads.all()) made.push(...(await description.#head(move)))
    for (const move of moves.refs.all()) if (await description.#ref(move)) made.push(move)
    await description.#commits(made)
    description.#stash()
    description.#indexes()
    return description
  }

  async #count(before: string, after: string): Promise<{ lost: number; gained: number }> {
    const output = await this.#scratch.git(['rev-list', '--left-right', '--count', `${before}...${after}`, '--'])
    const [lost = 0, gained = 0] = output.toString().split('\t').map(Number)
    return { lost, gained }
  }

  /** Returns it as a move of a ref where HEAD is detached, and so may have been committed to. */
  async #head({ key: entry, evidence, ...places }: Move<Head>): Promise<Move<string | null>[]> {
    const { first, last } = this.#moves
    const before = { ...places.before, commit: places.before.commit ?? first?.get(places.before.ref ?? '') ?? null }
    const after = { ...places.after, commit: places.after.commit ?? last.get(places.after.ref ?? '') ?? null }
    const detached = after.ref ? [] : [{ key: 'HEAD', before: null, after: after.commit, evidence }]
    if (!before.ref && !after.ref && before.commit && after.commit) {
      const { lost } = await this.#count(before.commit, after.commit)
      if (lost === 0 && (await this.#newCommits([after.commit])).length > 0) return detached
    }
    this.changes.push({ kind: 'switched', certain: evidence === 'sure', entry, before, after })
    if (!before.ref && before.commit) this.needed.push(before.commit)
    return detached
  }

  /** Whether it is a branch that was made or moved forward. */
  async #ref(move: Move<string | null>): Promise<boolean> {
    const { key: ref, before, after, evidence } = move
    const certain = evidence !== 'unknown'
    const checkedOut = [...this.#moves.checkouts.values()].some(
      ({ first, last }) => ref === first.ref || ref === last.ref,
    )
    if (before === null) {
      const wasUnborn = [...this.#moves.checkouts.values()].some(({ first }) => first.ref === ref)
      if (!wasUnborn) this.changes.push({ kind: 'ref-created', certain, ref })
      return isBranch(ref)
    }
    const counts = after && isBranch(ref) ? await this.#count(before, after) : null
    if (after && counts?.lost === 0) {
      const committed = (await this.#newCommits([after])).length > 0
      if (!committed) this.changes.push({ kind: 'ref-advanced', certain, ref, gained: counts.gained })
      return committed
    }
    this.needed.push(before)
    if (after === null) this.changes.push({ kind: 'ref-deleted', certain, ref, before })
    else {
      // The branch that is checked out goes back only together with its files.
      const sure = checkedOut ? evidence === 'sure' : certain
      this.changes.push({ kind: 'ref-rewritten', certain: sure, ref, before, after, lost: 0, gained: 0, ...counts })
    }
    return false
  }

  /** The subjects of those that were neither there before nor fetched, the oldest first. */
  async #newCommits(tips: string[]): Promise<string[]> {
    const { first, fetched, checkouts } = this.#moves
    const heads = [...checkouts.values()].flatMap((checkout) => checkout.first.commit ?? [])
    const lines = await this.#scratch.walk(['--ignore-missing', '--reverse', '--format=%x09%s'], tips, [
      ...(first?.values() ?? []),
      ...heads,
      ...fetched,
    ])
    return lines.flatMap((line) => (line.startsWith('\t') ? line.slice(1) : []))
  }

  async #commits(moves: Move<string | null>[]): Promise<void> {
    const subjects = moves.length > 0 ? await this.#newCommits(moves.flatMap(({ after }) => after ?? [])) : []
    const certain = moves.every(({ evidence }) => evidence !== 'unknown')
    if (subjects.length > 0) this.changes.push({ kind: 'committed', certain, subjects: sampleOf(subjects) })
  }

  #stash(): void {
    for (const { key, before, after, evidence } of this.#moves.stash.all()) {
      const certain = evidence !== 'unknown'
      if (after) this.changes.push({ kind: 'stashed', certain, message: after.message })
      if (!before) continue
      this.changes.push({ kind: 'stash-dropped', certain, ...before, position: this.#moves.positions.get(key) ?? 0 })
      this.needed.push(key)
    }
  }

  #indexes(): void {
    for (const [entry, { first, last, paths, sparse }] of this.#moves.checkouts) {
      const moves = paths.all().filter(({ before, after }) => before.staged || after.staged)
      const [before, after] = [first.commit, last.commit]
      this.indexes.push({
        entry,
        before,
        after,
        sparse: [...sparse],
        paths: moves.map(({ key, before, after }) => ({ path: key, before, after })),
      })
      for (const side of moves.flatMap((move) => [move.before, move.after]))
        if (side.staged) this.needed.push(...idsIn(side.entry))
      // Committing what is staged, or taking a commit back into the index, leaves the index as it is.
      const pendingNotices = moves.filter((move) => move.before.entry !== move.after.entry)
      if (pendingNotices.length === 0) continue
      const pathsOf = (wasStaged: boolean) =>
        sampleOf(pendingNotices.flatMap((move) => (move.before.staged === wasStaged ? shown(move.key) : [])))
      const certain = pendingNotices.every(({ evidence }) => evidence === 'sure')
      this.changes.push({ kind: 'index', certain, entry, staged: pathsOf(false), unstaged: pathsOf(true) })
    }
  }
}
