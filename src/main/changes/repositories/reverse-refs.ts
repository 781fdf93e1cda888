import type { ChangeOf, Head, Outcome } from '../../../shared/repositories.ts'
import { foldersAbove } from '../../system/disk.ts'
import type { Draft } from './draft.ts'

export type Direction = 'undo' | 'redo'

export const BUSY = 'A merge, a rebase or the like is in progress.'
const DETACHED = 'refs/heads/detached'
export const REVERSED: Outcome = { kind: 'reversed', aside: null }
export const left = (why: string): Outcome => ({ kind: 'left', why })

/** `main-before-578e3bb`: the same for the same commit, so that a second try finds the first's. */
function asideFor(ref: string, word: 'before' | 'undone', id: string): string {
  const [, space, ...name] = ref.split('/')
  return `refs/${[space, name.join('-')].filter(Boolean).join('/')}-${word}-${id.slice(0, 7)}`
}

/** Reverses changes of refs, HEAD and the stash in a draft. Each method gives null where nothing needs doing. */
export class RefReversal {
  readonly #draft: Draft
  /** A ref cannot have the name of a folder of refs. */
  readonly #folders: Set<string>

  constructor(draft: Draft) {
    this.#draft = draft
    this.#folders = new Set([...draft.refs.keys()].flatMap(foldersAbove))
  }

  #isFree(ref: string): boolean {
    return !this.#folders.has(ref) && ![ref, ...foldersAbove(ref)].some((name) => this.#draft.refs.has(name))
  }

  /** Gives the object a ref, if it leads to commits that have none. */
  async #keep(ref: string, word: 'before' | 'undone', id: string): Promise<string | null> {
    const aside = asideFor(ref, word, id)
    if (!(await this.#draft.isLost(id))) return null
    // The user may have gone on working there, and then it is theirs.
    const free = this.#isFree(aside) ? aside : `${aside}-${id.slice(7, 14)}`
    this.#draft.refs.set(free, id)
    return free
  }

  async #keepInstead(ref: string, id: string, why: string): Promise<Outcome> {
    const aside = await this.#keep(ref, 'before', id)
    return aside ? { kind: 'aside', ref: aside } : left(`${why} No commit is lost.`)
  }

  /** Only while it is as an undo made it. */
  #delete(ref: string, id: string): boolean {
    return this.#draft.refs.get(ref) === id && this.#draft.checkoutsOf(ref).length === 0 && this.#draft.refs.delete(ref)
  }

  async undoRef(change: ChangeOf<'ref-deleted' | 'ref-rewritten'>): Promise<Outcome | null> {
    const { ref, before, certain } = change
    const { refs } = this.#draft
    const now = refs.get(ref)
    if (now === before || (!certain && change.kind === 'ref-deleted')) return null
    if (!certain) return this.#keepInstead(ref, before, 'It may have been you who moved it.')
    if (this.#isFree(ref)) {
      refs.set(ref, before)
      return REVERSED
    }
    if (change.kind === 'ref-deleted') return this.#keepInstead(ref, before, 'Its name is in use again.')
    if (now !== change.after) return this.#keepInstead(ref, before, 'It has moved since.')
    if (this.#isBusy(ref)) return this.#keepInstead(ref, before, BUSY)
    refs.set(ref, before)
    return { kind: 'reversed', aside: await this.#keep(ref, 'undone', now) }
  }

  #isBusy(ref: string): boolean {
    // A rebase detaches HEAD, and moves its branch at the end.
    return [...this.#draft.heads].some(([entry, head]) => (head.ref ?? ref) === ref && this.#draft.isBusy(entry))
  }

  redoRef(change: ChangeOf<'ref-deleted' | 'ref-rewritten'>): Outcome | null {
    const { ref, before } = change
    const now = this.#draft.refs.get(ref)
    if (this.#delete(asideFor(ref, 'before', before), before)) return REVERSED
    if (now === (change.kind === 'ref-deleted' ? undefined : change.after)) return null
    if (now !== before) return left('It has moved since.')
    if (change.kind === 'ref-deleted') return this.#delete(ref, before) ? REVERSED : left('It is checked out.')
    if (this.#isBusy(ref)) return left(BUSY)
    this.#draft.refs.set(ref, change.after)
    this.#delete(asideFor(ref, 'undone', change.after), change.after)
    return REVERSED
  }

  /** `was` is the commit that was checked out before any ref was reversed. */
  async switchBack(change: ChangeOf<'switched'>, direction: Direction, was: string | null): Promise<Outcome | null> {
    const draft = this.#draft
    const undo = direction === 'undo'
    const [from, to] = undo ? [change.after, change.before] : [change.before, change.after]
    const head = draft.heads.get(change.entry)
    if (!head || (head.ref === to.ref && (to.ref || head.commit === to.commit))) return null

    const why = this.#whyNotSwitch(change, from, to, was)
    if (why) return undo && !to.ref && to.commit ? this.#keepInstead(DETACHED, to.commit, why) : left(why)
    draft.heads.set(change.entry, to)
    if (!undo && !to.ref && to.commit) this.#delete(asideFor(DETACHED, 'undone', to.commit), to.commit)
    return { kind: 'reversed', aside: undo && !from.ref && was ? await this.#keep(DETACHED, 'undone', was) : null }
  }

  #whyNotSwitch({ entry, certain }: ChangeOf<'switched'>, from: Head, to: Head, was: string | null): string | null {
    const draft = this.#draft
    if (!certain) return 'It may have been you who switched.'
    if (draft.isBusy(entry)) return BUSY
    if (draft.heads.get(entry)?.ref !== from.ref || was !== from.commit) return 'HEAD has moved since.'
    if (to.ref && to.commit && !draft.refs.has(to.ref)) return 'The other branch is gone.'
    return to.ref && draft.checkoutsOf(to.ref).length > 0 ? 'The other branch is checked out elsewhere.' : null
  }

  /** The oldest must come first, for each to find its place. */
  stash({ commit, message, time, position, certain }: ChangeOf<'stash-dropped'>, direction: Direction): Outcome | null {
    const draft = this.#draft
    // An undo that was cut off leaves some entries twice.
    draft.stash = draft.stash.filter(
      (entry, at, all) => all.findLastIndex((other) => other.commit === entry.commit) === at,
    )
    const others = draft.stash.filter((entry) => entry.commit !== commit)
    const isThere = others.length < draft.stash.length
    if (!certain || isThere === (direction === 'undo')) return null
    draft.stash = isThere ? others : others.toSpliced(position, 0, { commit, message, time })
    return REVERSED
  }
}
