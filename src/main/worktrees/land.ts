import { codeOf, Refusal } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import type { LandMethod, Worktree } from '../../shared/worktrees.ts'
import { branchRef } from '../git/formats.ts'
import { headOf } from '../git/repository.ts'
import type { Environment } from '../system/environment.ts'
import { recordApply } from './applied.ts'
import { historyAfter, type Merge, mergeOf } from './catch-up.ts'
import type { Checkout } from './checkout.ts'
import {
  changesBetween,
  countCommits,
  isAncestor,
  makeCommit,
  pathsBetween,
  subjects,
  treeOf,
  userIdentity,
  warrantIdentity,
} from './commits.ts'
import { type CheckoutDelivery, deliver, moveWorktree, planApply, planFollow } from './delivery.ts'
import { indexOf, treeIn } from './files.ts'
import { refuseFiltered, refuseUnfit } from './obstacles.ts'
import { changeWorktree } from './open.ts'
import { decide, recordOf, type Writer } from './outcome.ts'
import { moveRefs, sendCommits } from './refs.ts'
import type { State } from './state.ts'
import { commitOwn, type LiveWork, liveWorkIn, withUncommitted } from './work.ts'
import type { WorktreeGit } from './worktree-git.ts'

interface Plan {
  paths: string[]
  /** Null where a branch moves that is not checked out. */
  delivery: CheckoutDelivery | null
  /** Null where no commit is made. */
  identity: Environment | null
}

export function nothingToLand({ landed }: Worktree): Refusal {
  const why = landed === 'apply' ? 'has changed nothing since its work was applied' : 'has no changes of its own'
  return new Refusal(`There is nothing to bring home: the thread ${why}.`)
}

/** How a merge without conflicts would land, or a refusal. It changes nothing. */
export async function planLanding(git: WorktreeGit, work: LiveWork, method: LandMethod, merge: Merge): Promise<Plan> {
  const { onto, tree, paths, destination } = merge
  const changes = await changesBetween(git, onto, tree)
  refuseUnfit(work, changes)
  if (changes.length === 0) throw nothingToLand(work.worktree)
  if (method === 'apply') return { paths, delivery: await planApply(git, onto, tree), identity: null }

  await refuseFiltered(git, work, changes)
  const isThreads = /^warrant[/-]/.test(work.worktree.target ?? '')
  const identity = (await userIdentity(git)) ?? (isThreads ? warrantIdentity : null)
  if (!identity) {
    throw new Refusal('Git does not know who you are. Set user.name and user.email with git config, or apply instead.')
  }
  const delivery = destination.isCheckedOut ? await planFollow(git, destination.revision, tree) : null
  // A file that the user renamed gets the thread's edit under its new name.
  const written = delivery?.files.map(({ path }) => path) ?? []
  return { paths: [...new Set([...paths, ...written])].sort(), delivery, identity }
}

export interface Order {
  method: LandMethod
  message: string
  /** Any other merged tree is refused: a command that still runs can write after the caller has looked. */
  approved: string
}

/** Brings home the thread's changes and leaves the worktree with the result, wholly or not at all. */
export function land(checkout: Checkout, worktree: Worktree, order: Order, writer: Writer) {
  return changeWorktree(checkout, worktree, (git, state) =>
    git.alone(async () => {
      const work = await liveWorkIn(git, worktree, state)
      const merge = await mergeOf(git, work, order.method)
      if (merge.conflicts.length > 0) throw new Refusal(`Conflicts are not resolved yet in ${listOf(merge.conflicts)}.`)
      if (merge.tree !== order.approved) {
        const changed = await pathsBetween(git, order.approved, merge.tree)
        throw new Refusal(`${listOf(changed)} changed after the work was looked at. Try again.`)
      }
      return writer.journal.whole(() => write(git, work, merge, order, writer))
    }),
  )
}

async function write(git: WorktreeGit, work: LiveWork, merge: Merge, order: Order, writer: Writer) {
  const { worktree } = work
  const { method } = order
  const { destination } = merge
  const fillIndex = method !== 'apply' && destination.isCheckedOut ? await lockIndex(git, writer) : null
  const { paths, delivery, identity } = await planLanding(git, work, method, merge)
  const revision = identity && (await commitToLand(git, work, merge, order, identity))
  if (revision) {
    // Where the user has staged something, their index needs objects that the commit lacks.
    const staged = delivery?.index ? await treeIn(delivery.index) : merge.tree
    const last = staged === merge.tree ? revision : await makeCommit(git, staged, [revision], 'index', identity)
    await sendCommits(git, git.repository, [last])
  }
  const next = await stateAfter(git, work, merge, revision)
  await moveWorktree(git, work, next.base, next, writer)
  if (delivery) await deliver(git, git.repository.top, delivery, writer)
  if (delivery?.index) await fillIndex?.(...(await indexOf(delivery.index)))

  const landed = { revision, paths }
  const record = { ...(await recordOf(git, worktree, next)), landed: method }
  const head = revision && (await headOf(git.repository.top, git.checkout.env))
  if (head && (head.branch === worktree.target) !== destination.isCheckedOut)
    throw new Refusal('Another branch was checked out meanwhile. Try again.')
  const moves = revision ? [{ ref: branchRef(worktree.target ?? ''), to: revision, from: destination.revision }] : []
  const result = { worktree: record, landed, tookIn: next.base !== work.tree }
  return decide(writer, result, () => moveRefs(git, git.repository, moves, method))
}

function lockIndex({ repository: { index } }: WorktreeGit, { journal }: Writer) {
  return journal.lock(index).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error
    throw new Refusal(`Another git command is at work in your folder. If none is, remove ${index}.lock.`)
  })
}

/** All that the worktree holds then is its base. What the user has not committed stays there, uncommitted. */
async function stateAfter(git: WorktreeGit, work: LiveWork, merge: Merge, revision: string | null): Promise<State> {
  const { state } = work
  const { tree, onto, destination } = merge
  if (revision) {
    const [base = tree] = await withUncommitted(git, work, [tree])
    return { ...state, head: revision, upstream: revision, base, tainted: false }
  }
  const applied = await recordApply(git, state.applied, {
    beforeLast: onto,
    files: tree,
    revision: destination.revision,
  })
  return { ...state, ...(await historyAfter(git, work, destination)), base: tree, applied }
}

/** A merge is a fast-forward unless that would put Warrant's own steps on the branch's main line. */
async function commitToLand(git: WorktreeGit, work: LiveWork, merge: Merge, order: Order, identity: Environment) {
  const { head, upstream } = work
  const { tree, destination } = merge
  const tip = destination.revision
  if (order.method === 'squash' || head === upstream || (await isAncestor(git, head, tip)))
    return makeCommit(git, tree, [tip], order.message, identity)
  const { commit, entangled } = await commitOwn(git, work, order.message)
  const last = entangled.length > 0 ? head : commit
  const own = [last, `^${tip}`]
  const isPlain =
    (await isAncestor(git, tip, last)) &&
    (await treeOf(git, last)) === tree &&
    (await countCommits(git, '--merges', ...own)) === 0 &&
    (await countCommits(git, '-F', `--grep=${subjects.saved}`, ...own)) === 0
  return isPlain ? last : makeCommit(git, tree, [tip, last], order.message, identity)
}
