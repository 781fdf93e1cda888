import { FieldRefusal, Refusal } from '../../shared/errors.ts'
import type { ListedThread } from '../../shared/headless-methods.ts'
import type { Params } from '../../shared/methods.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Store } from '../store/store.ts'
import { isInside } from '../system/paths.ts'
import { oneForEachFolder } from '../threads/verdicts.ts'
import type { Engine } from './engine.ts'
import { realFolder, repositoryAround } from './folders.ts'

// Threads as the command line finds them: by the folder that it is run in.

type Opening = Params<'headless/openThread'>
type Listing = Params<'headless/listThreads'>

const rootAround = (folder: string, warrantHome: WarrantHome): string => repositoryAround(folder, warrantHome) ?? folder

export function latestThread(store: Store, warrantHome: WarrantHome, cwd: string): Thread {
  const root = rootAround(cwd, warrantHome)
  const project = store.projects.at(root)
  const thread = project
    ? store.threads.latestUsed(project.id, cwd)
    : store.threads.active().find(({ worktree, parent }) => !parent && worktree?.path === root)
  if (!thread) throw new Refusal(`There is no thread in ${root} yet.`)
  return thread
}

/** Where a thread goes on. One in a worktree stays there, wherever the command is run. */
async function placeToResume(store: Store, thread: Thread, { folder, worktree }: Opening) {
  if (thread.parent) throw new FieldRefusal('resume', `That is a child agent. Resume its parent, ${thread.parent.id}.`)
  if (worktree && !thread.worktree) throw new FieldRefusal('worktree', 'Only a new thread can move to a worktree.')
  if (thread.state === 'running') throw new Refusal('That thread is running a turn in another Warrant process.')
  const root = store.projects.get(thread.projectId).path
  if (thread.worktree) return { root, cwd: thread.cwd }
  const cwd = await realFolder(folder ?? thread.cwd)
  if (!isInside(root, cwd)) throw new FieldRefusal('folder', `That thread works in ${root}, and ${cwd} is outside it.`)
  return { root, cwd }
}

export async function openThread({ store, permissions, warrantHome }: Engine, opening: Opening): Promise<Thread> {
  const { resume, mode, checks } = opening
  const here = await realFolder(opening.folder ?? '.')
  const earlier = resume && store.threads.get(resume)
  const { root, cwd } = earlier
    ? await placeToResume(store, earlier, opening)
    : { root: rootAround(here, warrantHome), cwd: here }
  const others = await Promise.all(opening.otherFolders.map(realFolder))
  if (isInside(root, warrantHome.user) && !others.includes(root)) {
    throw new Refusal(
      `${root} holds your whole home folder, which is never granted implicitly. Run in a project's folder, or name it with --add-dir.`,
    )
  }
  for (const folder of [root, ...others]) permissions.grantForThisRun(folder)

  const details = { cwd, mode: mode === 'read-only' ? mode : 'auto' } as const
  const thread = earlier ?? store.threads.create(store.projects.save(root).id, details)
  store.threads.override(thread.id, {
    ...(cwd !== thread.cwd && { cwd }),
    // Full access is never inherited by a run that did not ask for it.
    mode: mode ?? (thread.mode === 'full-access' ? 'auto' : thread.mode),
    ...(checks && { checks }),
  })
  return store.threads.get(thread.id)
}

/** More than the limit, where there are more. Child agents and threads without a turn are left out. */
function latestIn(store: Store, project: Project, { archived, limit }: Listing): ListedThread[] {
  const found: ListedThread[] = []
  let page = store.threads.page(project.id, undefined, archived)
  while (page.length > 0 && found.length <= limit) {
    for (const thread of page) if (!thread.parent && thread.state !== 'new') found.push({ project, thread })
    page = store.threads.page(project.id, page.at(-1), archived)
  }
  return found
}

export async function listThreads({ store, permissions, warrantHome, verdicts }: Engine, listing: Listing) {
  const here = await realFolder(listing.folder ?? '.')
  const root = listing.folder === undefined ? null : rootAround(here, warrantHome)
  const found = store.projects
    .all()
    .filter(({ path }) => !root || path === root || path === here)
    .flatMap((project) => latestIn(store, project, listing))
    .toSorted((a, b) => b.thread.updatedAt - a.thread.updatedAt)
  const listed = found.slice(0, listing.limit)

  // As with exec, the project that the command is run in may be looked at.
  const own = listed.find(({ project }) => isInside(project.path, here))?.project
  if (own) permissions.grantForThisRun(own.path)
  const threads = listed.map(({ thread }) => thread)
  for (const thread of oneForEachFolder(store, threads)) await verdicts.refresh(thread)
  return {
    threads: listed.map(({ project, thread }) => ({ project, thread: store.threads.get(thread.id) })),
    hasOlder: found.length > listed.length,
    root,
  }
}
