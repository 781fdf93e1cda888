import path from 'node:path'
import pLimit from 'p-limit'
import { messageOf } from '../../../shared/errors.ts'
import type { Thread } from '../../../shared/threads.ts'
import { listOf } from '../../../shared/wording.ts'
import type { Need } from '../../access/gate.ts'
import { foldersBeside } from '../../access/lineage.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import { onlyLooks } from '../../shell/looks.ts'
import { readCommand } from '../../shell/read.ts'
import type { Store } from '../../store/store.ts'
import { statOf } from '../../system/disk.ts'
import { isInside } from '../../system/paths.ts'
import { removeTree } from '../../system/remove-tree.ts'
import { untilAborted } from '../../system/waiting.ts'
import { exclude } from '../../worktrees/copy.ts'
import {
  copyInstalled,
  draftsOf,
  hasRoomFor,
  type Installed,
  installedInProject,
  installedInWorktree,
  isEnvironment,
} from '../../worktrees/packages.ts'
import type { Timeline } from '../timeline.ts'

/** More would only share the disk, and all be late. */
const COPIES_AT_ONCE = 2
const NAMED_FILES = 12

interface Arrival {
  /** The project's folders that are on their way. Null once it is over. */
  coming: string[] | null
  /** The few files that snapshots hold are there. One that came during a command would be taken for its work. */
  begun: Promise<unknown>
  /** False if it was cancelled. */
  done: Promise<boolean>
  cancel: AbortController
}

async function isNeeded(need: Need, worktree: string, coming: string[]): Promise<boolean> {
  if (need === 'all') return true
  if ('file' in need) return coming.some((folder) => isInside(path.join(worktree, folder), need.file))
  if (['which ', ...coming.map((folder) => path.basename(folder))].some((word) => need.command.includes(word)))
    return true
  const read = await readCommand(need.command)
  // Where its output goes makes no difference here.
  return !onlyLooks({ ...read, parts: read.parts.map((part) => ({ ...part, outputs: [] })) })
}

/** Gives worktrees their packages in the background. Only what may need them waits. */
export function createArrivals(store: Store, timeline: Timeline, sandbox: Sandbox) {
  const { environment: env } = sandbox
  const whenFree = pLimit(COPIES_AT_ONCE)
  /** Both by the worktree's path. */
  const [arrivals, inProject] = [new Map<string, Arrival>(), new Map<string, Installed>()]

  /** What the project's folder has now. Null if git cannot tell. */
  function look({ projectId }: Thread): Promise<Installed | null> {
    const project = store.projects.get(projectId)
    return installedInProject(project.path, project.worktreeSetup, env).catch(() => null)
  }

  async function copy(thread: Thread, to: string, found: Installed, origin: string | null, signal: AbortSignal) {
    const sources = [found]
    if (origin) {
      await untilAborted(Promise.resolve(arrivals.get(origin)?.done), signal)
      const { worktreeSetup } = store.projects.get(thread.projectId)
      const own = await installedInWorktree({ root: found.top, env }, origin, worktreeSetup).catch(() => null)
      if (own) sources.unshift(own)
    }
    for (const source of sources.filter(({ folders }) => folders.length > 0)) {
      // Once cancelled, it need not wait for its turn.
      const turn = Promise.withResolvers<void>()
      const copied = whenFree(() => {
        turn.resolve()
        signal.throwIfAborted()
        return copyInstalled(source, to, sandbox, signal)
      })
      copied.catch(() => {})
      await untilAborted(turn.promise, signal)
      for (const [name, error] of await copied) report(thread, name, error)
    }
  }

  function report({ id }: Thread, what: string, error: unknown): void {
    if (!store.threads.find(id)) return
    const text = `${what} could not be copied into the worktree, and must be installed there. ${messageOf(error)}`
    timeline.warn(id, text)
    store.pendingNotices.add(id, text)
  }

  /** Starts the copy for a fresh worktree. The packages of `origin`, another worktree, go before the project's. */
  function begin(thread: Thread, found: Installed | null, origin: string | null): void {
    if (!thread.worktree || !found) return
    const { path: to, state } = thread.worktree
    inProject.set(to, found)
    const coming = found.folders.filter((folder) => hasRoomFor(to, folder))
    if (state !== 'new' || arrivals.has(to) || (coming.length === 0 && !origin)) return
    const cancel = new AbortController()
    // The branch that it starts from may not ignore them.
    const begun = exclude(foldersBeside(to).gitFolder, [...coming, ...found.byproducts]).then(() =>
      origin ? null : copyInstalled({ ...found, folders: [] }, to, sandbox, cancel.signal),
    )
    const done = begun
      .then(() => copy(thread, to, found, origin, cancel.signal))
      .catch((error: unknown) => cancel.signal.aborted || report(thread, 'The packages', error))
      .then(
        () => !cancel.signal.aborted,
        () => false,
      )
      .finally(() => (arrival.coming = null))
    const arrival: Arrival = { coming, begun: begun.catch(() => {}), done, cancel }
    arrivals.set(to, arrival)
  }

  /** Null unless packages are on their way there. */
  function pending(root: string): (Arrival & { coming: string[] }) | null {
    const arrival = arrivals.get(root)
    return arrival?.coming ? { ...arrival, coming: arrival.coming } : null
  }

  /** Resolves once the folder has the packages that are needed. */
  async function waitFor(root: string, need: Need, signal = new AbortController().signal): Promise<void> {
    const arrival = pending(root)
    if (!arrival) return
    await untilAborted<unknown>((await isNeeded(need, root, arrival.coming)) ? arrival.done : arrival.begun, signal)
  }

  /** A check's command depends on the virtual environment, so until that is there the project's folder stands in. */
  function folderToPlanIn(root: string): string {
    const top = inProject.get(root)?.top ?? root
    return pending(root)?.coming.some((folder) => isEnvironment(top, folder)) ? top : root
  }

  /** For the model. */
  function describe(thread: Thread): string[] {
    const worktree = store.threads.lineOf(thread).find((each) => each.worktree)?.worktree
    if (!worktree) return []
    const { path: top, branch } = worktree
    const { folders = [], others = [] } = inProject.get(top) ?? {}
    const has = (name: string) => pending(top)?.coming.includes(name) || statOf(path.join(top, name))
    const [own, lacking] = [folders.filter(has), [...folders, ...others].filter((name) => !has(name))]
    const list = (names: string[]) =>
      listOf(
        names.map((name) => JSON.stringify(name)),
        NAMED_FILES,
      )
    return [
      `This is a worktree: your own copy of the user's repository, on the branch ${branch}.`,
      ...(own.length > 0 ? [`Installed already, as in the user's folder: ${list(own)}`] : []),
      ...(lacking.length > 0 ? [`Ignored files of the user's that are missing here: ${list(lacking)}`] : []),
    ]
  }

  /** Call before a worktree is put away. */
  async function cancel(root: string): Promise<void> {
    const arrival = arrivals.get(root)
    arrival?.cancel.abort()
    await arrival?.done
    arrivals.delete(root)
    inProject.delete(root)
    await removeTree(draftsOf(root))
  }

  const close = () => Promise.all([...arrivals.keys()].filter(pending).map(cancel))

  return { look, begin, pending, waitFor, folderToPlanIn, describe, cancel, close }
}

export type Arrivals = ReturnType<typeof createArrivals>
