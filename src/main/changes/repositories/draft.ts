import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Head } from '../../../shared/repositories.ts'
import { unfinishedIn } from '../../git/checkouts.ts'
import { readHead, readRefs, readStash, STASH, type StashEntry } from '../../git/contents.ts'
import { terminated } from '../../git/formats.ts'
import { keysIn, withoutHooks } from '../../git/hooks.ts'
import { type FolderGit, gitIn, type ScratchRepository } from '../../git/scratch-repository.ts'
import { namesIn } from '../../system/disk.ts'
import { draftIndex, type IndexDraft } from './index-draft.ts'

const REFLOG_MESSAGE = 'warrant: undo or redo of a turn'

interface Refs {
  refs: Map<string, string>
  stash: StashEntry[]
  /** By checkout. The commit counts only where HEAD is detached. */
  heads: Map<string, Head>
}

/** The user's repository as a reversal wants it. Nothing is changed before `write`, so a preview takes the same steps. */
export class Draft implements Refs {
  readonly refs: Map<string, string>
  readonly heads: Map<string, Head>
  stash: StashEntry[]
  readonly scratch: ScratchRepository
  readonly #gitFolder: string
  readonly #git: FolderGit
  readonly #read: Refs
  readonly #indexes = new Map<string, IndexDraft>()

  private constructor(gitFolder: string, git: FolderGit, scratch: ScratchRepository, read: Refs) {
    this.#gitFolder = gitFolder
    this.#git = git
    this.scratch = scratch
    this.#read = read
    this.refs = new Map(read.refs)
    this.heads = new Map(read.heads)
    this.stash = [...read.stash]
  }

  static async read(gitFolder: string, scratch: ScratchRepository): Promise<Draft> {
    const hooks = await keysIn(gitIn(gitFolder, scratch.empty), 'hook')
    const git = gitIn(gitFolder, scratch.empty, withoutHooks(hooks))
    const refs = await readRefs(git)
    const linked = await namesIn(join(gitFolder, 'worktrees'))
    const heads = new Map([['', await readHead(git, '', refs)]])
    for (const entry of linked.map((name) => `worktrees/${name}`)) {
      // One that is broken has no branch checked out.
      const head = await readHead(git, entry, refs).catch(() => null)
      if (head) heads.set(entry, head)
    }
    return new Draft(gitFolder, git, scratch, { refs, heads, stash: await readStash(git, refs) })
  }

  commitOf(entry: string): string | null {
    const head = this.heads.get(entry)
    return (head?.ref ? this.refs.get(head.ref) : head?.commit) ?? null
  }

  checkoutsOf(ref: string): string[] {
    return [...this.heads].flatMap(([entry, head]) => (head.ref === ref ? entry : []))
  }

  /** In the middle of a merge, a rebase or the like, whose own files would no longer fit HEAD and the index. */
  isBusy(entry: string): boolean {
    return unfinishedIn(join(this.#gitFolder, entry), ['cherry-pick or revert']) !== null
  }

  async index(entry: string): Promise<IndexDraft> {
    const index = this.#indexes.get(entry) ?? (await draftIndex(join(this.#gitFolder, entry), this.scratch))
    this.#indexes.set(entry, index)
    return index
  }

  /** Whether a commit that the object leads to would be lost, as things stand in the draft. */
  async isLost(id: string): Promise<boolean> {
    const tips = [...this.refs].flatMap(([ref, tip]) => (ref === STASH ? [] : tip))
    const detached = [...this.heads.values()].flatMap((head) => (head.ref ? [] : (head.commit ?? [])))
    return (await this.scratch.walk(['--max-count=1', '--ignore-missing'], [id], [...tips, ...detached])).length > 0
  }

  /** Throws if git has pruned something that the new refs lead to: they would break the repository. */
  async check(): Promise<void> {
    const idsOf = ({ refs, stash, heads }: Refs): string[] => [
      ...refs.values(),
      ...stash.map(({ commit }) => commit),
      ...[...heads.values()].flatMap(({ commit }) => commit ?? []),
    ]
    const old = new Set(idsOf(this.#read))
    const added = idsOf(this).filter((id) => !old.has(id))
    const packs = await namesIn(join(this.#gitFolder, 'objects/pack'))
    // A partial clone lacks files by design.
    const depth = packs.some((name) => name.endsWith('.promisor')) ? [] : ['--objects']
    if (added.length > 0) await this.scratch.walk(['--quiet', ...depth], added, await this.scratch.existing(old))
  }

  /** In an order that a second try can finish: indexes follow HEAD, so they go while it is yet to move. */
  async write(): Promise<void> {
    for (const index of this.#indexes.values()) await index.write()
    const before = this.#read.refs
    const updates = [...this.refs].flatMap(([ref, id]) => {
      const old = before.get(ref)
      return old === id ? [] : old ? `update ${ref} ${id} ${old}` : `create ${ref} ${id}`
    })
    const deletions = [...before].flatMap(([ref, id]) => (this.refs.has(ref) ? [] : `delete ${ref} ${id}`))
    await this.#transact(updates)
    for (const [entry, head] of this.heads) {
      if (head === this.#read.heads.get(entry)) continue
      if (head.ref) await this.#git(['symbolic-ref', '-m', REFLOG_MESSAGE, 'HEAD', head.ref], { entry })
      else await this.#git(['update-ref', '-m', REFLOG_MESSAGE, '--no-deref', 'HEAD', head.commit ?? ''], { entry })
    }
    await this.#transact(deletions)
    await this.#writeStash()
  }

  /** All or none, and none if a ref has moved since it was read. */
  async #transact(lines: string[]): Promise<void> {
    const input = terminated(['start', ...lines, 'commit'], '\n')
    if (lines.length > 0) await this.#git(['update-ref', '-m', REFLOG_MESSAGE, '--stdin'], { input })
  }

  /** Git can only add at the top. So entries are added again above one that comes back, before they go from below it. */
  async #writeStash(): Promise<void> {
    const had = this.#read.stash
    if (isDeepStrictEqual(had, this.stash)) return
    let staying = 0
    const going = had.flatMap(({ commit }, at) => (commit === this.stash[staying]?.commit ? (staying++, []) : at))
    const added = this.stash.slice(staying)
    const top = this.#read.refs.get(STASH)
    // Expiring the reflogs empties the list and leaves the ref, and git lists no update that changes nothing.
    if (had.length === 0 && top) await this.#transact([`delete ${STASH} ${top}`])
    for (const { commit, message, time } of added) {
      const env = { GIT_COMMITTER_DATE: `@${time} +0000` }
      await this.#git(['update-ref', '--create-reflog', '-m', message || 'stash', STASH, commit], { env })
    }
    for (const at of going) {
      // Read anew each time, so that a stash which the user makes meanwhile cannot shift what is deleted.
      const now = await readStash(this.#git, new Map([[STASH, '']]))
      const place = now.findIndex(({ commit }) => commit === had[at]?.commit)
      if (place === -1) continue
      if (now.length === 1) await this.#transact([`delete ${STASH} ${now[0]?.commit}`])
      else await this.#git(['reflog', 'delete', '--updateref', '--rewrite', `${STASH}@{${now.length - 1 - place}}`])
    }
  }
}
