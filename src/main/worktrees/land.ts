import { constants } from 'node:fs'
import { codeOf, Refusal } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import type { LandMethod, Worktree } from '../../shared/worktrees.ts'
import { removeReal, renameReal, withRealFile } from '../access/real-path.ts'
import type { Environment } from '../config/home.ts'
import { headOf } from '../changes/diffs/repository.ts'
import { reversed } from '../changes/snapshots/replay.ts'
import { applyReversal } from '../changes/snapshots/restore.ts'
import type { Shadow } from '../changes/snapshots/shadow.ts'
import type { Edit } from '../changes/snapshots/states.ts'
import { recordApply } from './applied.ts'
import { changesBetween, countCommits, makeCommit, subjects, userIdentity, warrantIdentity } from './commits.ts'
import { type Delivery, editsFor, makeSubmoduleFolders, planApply, planFollow } from './delivery.ts'
import { createNew, writeIndex } from './files.ts'
import { destinationOf, refuseFiltered, refuseUnfit, refuseUnresolved, type Destination } from './obstacles.ts'
import { branchRef, keptRef, type Move, moveRefs } from './refs.ts'
import { type ScratchGit, withScratchGit } from './scratch-git.ts'
import type { Site } from './site.ts'
import { type LiveWork, liveWorkIn, save } from './work.ts'

interface Plan {
  paths: string[]
  /** Null where a branch moves that is not checked out. */
  delivery: Delivery | null
  /** Null where no commit is made. */
  identity: Environment | null
}

export function nothingToLand({ landed }: Worktree): Refusal {
  const why = landed === 'apply' ? 'has changed nothing since its work was applied' : 'has no changes of its own'
  return new Refusal(`There is nothing to bring home: the thread ${why}.`)
}

/** How the change between two trees would land, or a refusal. It changes nothing. */
export async function planLanding(
  git: ScratchGit,
  work: LiveWork,
  method: LandMethod,
  { revision, atHome }: Destination,
  from: string,
  to: string,
): Promise<Plan> {
  const changes = await changesBetween(git, from, to)
  await refuseUnfit(git, work, changes)
  if (changes.length === 0) throw nothingToLand(work.worktree)
  const paths = changes.map(({ path }) => path)
  if (method === 'apply') return { paths, delivery: await planApply(git, from, to), identity: null }

  await refuseFiltered(git, work, changes)
  const isThreads = /^warrant[/-]/.test(work.worktree.target ?? '')
  const identity = (await userIdentity(git)) ?? (isThreads ? warrantIdentity : null)
  if (!identity) {
    throw new Refusal('Git does not know who you are. Set user.name and user.email with git config, or apply instead.')
  }
  const delivery = atHome ? await planFollow(git, revision, to) : null
  // A file that the user renamed gets the thread's edit under its new name.
  const written = delivery?.files.map(({ path }) => path) ?? []
  return { paths: [...new Set([...paths, ...written])].sort(), delivery, identity }
}

/**
 * Brings home the worktree's present files, wholly or not at all. `shadow` is home's. With `approved`, any other tree
 * is refused: a command that still runs in the worktree can write after the caller has looked.
 */
export function land(
  site: Site,
  worktree: Worktree,
  method: LandMethod,
  message: string,
  shadow: Shadow,
  approved?: string,
): Promise<{ worktree: Worktree; revision: string | null; paths: string[] }> {
  if (method !== 'apply' && message.trim() === '') return Promise.reject(new Refusal('Write a commit message first.'))
  return withScratchGit(site, (git) =>
    git.alone(async () => {
      if (shadow.root !== git.repository.top) throw new Error(`${shadow.root} is not where the work lands.`)
      const work = await liveWorkIn(git, worktree)
      if (approved && approved !== work.tree) {
        const changed = (await changesBetween(git, approved, work.tree)).map(({ path }) => path)
        throw new Refusal(`${listOf(changed)} changed after the work was looked at. Try again.`)
      }
      const destination = await destinationOf(git, work, method)
      await refuseUnresolved(git, work)
      const moved = new Refusal(`${worktree.target} moved since the work was merged with it. Try again.`)
      if (method !== 'apply' && destination.revision !== work.base) throw moved

      const follows = method !== 'apply' && destination.atHome
      return withIndexLock(git, follows, async (lock) => {
        const { paths, delivery, identity } = await planLanding(git, work, method, destination, work.base, work.tree)
        const edits = delivery ? await editsFor(git, delivery, shadow) : []

        const saved = await save(git, work, message.trim() || subjects.saved)
        const revision = identity && (await commitToLand(git, work, saved, method, message, identity))
        const base = revision ?? saved
        const moves: Move[] = [
          { ref: keptRef(worktree, 'base'), to: base },
          {
            ref: keptRef(worktree, 'applied'),
            to: revision ? null : await recordApply(git, work, destination.revision),
          },
          { ref: branchRef(worktree.branch), to: base, from: saved },
          ...(revision ? [{ ref: branchRef(worktree.target ?? ''), to: revision, from: work.base }] : []),
        ]
        const head = revision && (await headOf(shadow.root, site.env))
        if (head && (head.branch === worktree.target) !== follows) throw moved
        await deliver(shadow, edits, async () => {
          if (delivery?.index) {
            await delivery.index.git(['update-index', '-q', '--ignore-submodules', '--refresh'], '', true)
            const { index } = delivery
            await withRealFile(lock, constants.O_WRONLY, (file) => writeIndex(index, file))
          }
          await moveRefs(git, moves, method)
        })
        if (delivery) await makeSubmoduleFolders(shadow.root, delivery)
        return { worktree: { ...worktree, base, carries: method === 'apply', landed: method }, revision, paths }
      })
    }),
  )
}

/** A merge is a fast-forward unless that would put Warrant's own steps on the branch's main line. */
async function commitToLand(
  git: ScratchGit,
  { base, tree }: LiveWork,
  saved: string,
  method: LandMethod,
  message: string,
  identity: Environment,
): Promise<string> {
  if (method === 'squash') return makeCommit(git, tree, [base], message, identity)
  const own = [saved, `^${base}`]
  const merges = await countCommits(git, '--merges', ...own)
  const isPlain = merges === 0 && (await countCommits(git, '-F', `--grep=${subjects.saved}`, ...own)) === 0
  return isPlain ? saved : makeCommit(git, tree, [base, saved], message, identity)
}

/** Writes the files, and takes them back if `finish` fails. */
async function deliver(shadow: Shadow, edits: Edit[], finish: () => Promise<void>): Promise<void> {
  const write = (steps: Edit[], emptiedSince: number) =>
    applyReversal(
      {
        groups: steps.length > 0 ? [{ shadow, edits: steps }] : [],
        conflicts: [],
        kept: [],
        replaced: [],
        inexact: [],
      },
      emptiedSince,
    )
  // File times come from a coarser clock.
  const started = Date.now() - 100
  await write(edits, -1)
  try {
    await finish()
  } catch (error) {
    await write(reversed(edits), started)
    throw error
  }
}

/** Holds git's lock on the user's index. What `act` wrote into the lock becomes the index, as with git. */
async function withIndexLock<Result>(
  { repository: { index } }: ScratchGit,
  needed: boolean,
  act: (lock: string) => Promise<Result>,
): Promise<Result> {
  const lock = `${index}.lock`
  if (!needed) return act(lock)
  await withRealFile(lock, createNew, () => Promise.resolve()).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error
    throw new Refusal(`Another git command is at work in your folder. If none is, remove ${lock}.`)
  })
  try {
    const result = await act(lock)
    await renameReal(lock, index)
    return result
  } catch (error) {
    await removeReal(lock)
    throw error
  }
}
