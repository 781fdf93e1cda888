import { isDeepStrictEqual } from 'node:util'
import type { Head } from '../../../shared/repositories.ts'
import type { CheckoutContents, Contents, StashEntry } from '../../git/contents.ts'
import type { Staging } from './kept.ts'
import type { Evidence } from './record.ts'

export interface Move<Value> {
  key: string
  before: Value
  after: Value
  evidence: Evidence
}

const STRENGTH: Evidence[] = ['unknown', 'likely', 'sure']

/** What became of some named values. Moves that follow on each other are one, so that what was put back is no change. */
class Moves<Value> {
  readonly #byKey = new Map<string, Move<Value>[]>()

  add(move: Move<Value>): void {
    if (isDeepStrictEqual(move.before, move.after)) return
    const moves = this.#byKey.get(move.key) ?? []
    const last = moves.at(-1)
    if (last && isDeepStrictEqual(last.after, move.before)) {
      moves.pop()
      const evidence = STRENGTH.find((each) => each === last.evidence || each === move.evidence) ?? 'unknown'
      if (!isDeepStrictEqual(last.before, move.after)) moves.push({ ...move, before: last.before, evidence })
    } else this.#byKey.set(move.key, [...moves, move])
  }

  all(): Move<Value>[] {
    return [...this.#byKey.values()].flat()
  }
}

/** Fetching and the maintenance of a clone are no news, nor is the bookkeeping of a bisection or a rebase. */
const NO_NEWS = /^refs\/(remotes|prefetch|bisect|rewritten|worktree)\//

const keysOf = (...collections: { keys(): Iterable<string> }[]): Set<string> =>
  new Set(collections.flatMap((collection) => [...collection.keys()]))

const stagingOf = ({ entries, staged }: CheckoutContents, path: string): Staging => ({
  entry: entries.get(path) ?? '',
  staged: staged.has(path),
})

interface CheckoutMoves {
  first: Head
  last: Head
  paths: Moves<Staging>
  sparse: Set<string>
}

/** What a turn did to a repository, added up over its spans. */
export class RepositoryMoves {
  readonly refs = new Moves<string | null>()
  /** By commit. */
  readonly stash = new Moves<StashEntry | null>()
  /** By checkout. */
  readonly heads = new Moves<Head>()
  readonly checkouts = new Map<string, CheckoutMoves>()
  /** The place that each stash entry had at first. */
  readonly positions = new Map<string, number>()
  /** The refs before the first span and after the last. */
  first: Contents['refs'] | null = null
  last: Contents['refs'] = new Map()
  /** Where a fetch left the remotes' branches. A push moves them too, but to the turn's own commits. */
  readonly fetched = new Set<string>()
  readonly #isNews: (ref: string) => boolean

  constructor(isNews = (ref: string) => !NO_NEWS.test(ref)) {
    this.#isNews = isNews
  }

  add(from: Contents, to: Contents, { evidence, fetched }: { evidence: Evidence; fetched: boolean }): void {
    this.first ??= from.refs
    this.last = to.refs
    for (const key of keysOf(from.refs, to.refs)) {
      const [before = null, after = null] = [from.refs.get(key), to.refs.get(key)]
      if (fetched && after && key.startsWith('refs/remotes/')) this.fetched.add(after)
      const cameWithFetch = fetched && before === null && key.startsWith('refs/tags/')
      if (before !== after && this.#isNews(key) && !cameWithFetch) this.refs.add({ key, before, after, evidence })
    }

    for (const [at, { commit }] of from.stash.entries()) if (!this.positions.has(commit)) this.positions.set(commit, at)
    const byCommit = ({ stash }: Contents) => new Map(stash.map((entry) => [entry.commit, entry]))
    const [stashed, stillStashed] = [byCommit(from), byCommit(to)]
    for (const key of keysOf(stashed, stillStashed)) {
      if (stashed.has(key) && stillStashed.has(key)) continue
      this.stash.add({ key, before: stashed.get(key) ?? null, after: stillStashed.get(key) ?? null, evidence })
    }

    for (const [entry, before] of from.checkouts) {
      const after = to.checkouts.get(entry)
      if (after) this.#addCheckout(entry, before, after, evidence)
    }
  }

  #addCheckout(entry: string, before: CheckoutContents, after: CheckoutContents, evidence: Evidence): void {
    const known = this.checkouts.get(entry)
    const moves = known ?? { first: before.head, paths: new Moves<Staging>(), sparse: new Set<string>() }
    this.checkouts.set(entry, { ...moves, last: after.head })
    // Where a branch stands is the branch's own move.
    const placeOf = ({ ref, commit }: Head): Head => ({ ref, commit: ref ? null : commit })
    this.heads.add({ key: entry, before: placeOf(before.head), after: placeOf(after.head), evidence })
    for (const key of keysOf(before.staged, after.staged))
      moves.paths.add({ key, before: stagingOf(before, key), after: stagingOf(after, key), evidence })
    // Only where the index has no entry left to tell.
    for (const path of keysOf(before.sparse, after.sparse))
      if (before.entries.has(path) !== after.entries.has(path)) moves.sparse.add(path)
  }
}
