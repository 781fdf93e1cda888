import type { Project, Thread } from '../../shared/threads.ts'
import type { Engine } from '../api/engine.ts'
import { realFolder, repositoryAround } from '../api/folders.ts'
import { isInside } from '../system/paths.ts'
import { lookAtFiles, oneForEachFolder } from '../threads/folder.ts'
import { inert } from './exec-progress.ts'
import { withEngine } from './headless.ts'

export interface ListOptions {
  cd?: string
  archived?: boolean
  json?: boolean
  limit: number
}

interface Listed {
  project: Project
  thread: Thread
}

/** One more than the limit, where there are more. Child agents and threads without a turn are left out. */
function latestOf({ store }: Engine, project: Project, { archived, limit }: ListOptions): Listed[] {
  const found: Listed[] = []
  let page = store.threads.page(project.id, undefined, archived)
  while (page.length > 0 && found.length <= limit) {
    for (const thread of page) if (!thread.parent && thread.state !== 'new') found.push({ project, thread })
    page = store.threads.page(project.id, page.at(-1), archived)
  }
  return found
}

// This is a public format. Add to it; never rename or remove.
const recordOf = ({ project, thread }: Listed) => ({
  id: thread.id,
  title: thread.title,
  state: thread.state,
  verdict: thread.receipt?.verdict ?? null,
  project: project.path,
  cwd: thread.cwd,
  worktree: thread.worktree && { path: thread.worktree.path, branch: thread.worktree.branch },
  updated_at: new Date(thread.updatedAt).toISOString(),
})

/** Swedish writes local times as ISO 8601 does. */
const timeOf = (at: number): string => new Date(at).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' })

function table(listed: Listed[]): string {
  const head = ['THREAD', 'UPDATED', 'STATE', 'VERDICT', 'PROJECT', 'TITLE']
  const rows = listed.map(({ project, thread: { id, updatedAt, state, receipt, title, worktree } }) =>
    [
      id,
      timeOf(updatedAt),
      state,
      receipt?.verdict ?? '-',
      project.name,
      worktree ? `${title} [${worktree.branch}]` : title,
    ].map((cell) => inert(cell.replace(/\s+/g, ' '))),
  )
  const widths = head.map((name, n) => rows.reduce((most, row) => Math.max(most, row[n]?.length ?? 0), name.length))
  return [head, ...rows]
    .map((row) =>
      row
        .map((cell, n) => cell.padEnd(widths[n] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}

/** As with exec, the project that the command is run in may be looked at. */
async function withPresentVerdicts(engine: Engine, listed: Listed[], here: string): Promise<Listed[]> {
  const { store, permissions } = engine
  const own = listed.find(({ project }) => isInside(project.path, here))?.project
  if (own) permissions.grantForThisRun(own.path)
  const threads = listed.map(({ thread }) => thread)
  for (const thread of oneForEachFolder(store, threads)) await lookAtFiles(engine, thread)
  return listed.map(({ project, thread }) => ({ project, thread: store.threads.get(thread.id) }))
}

export function listThreads(options: ListOptions): Promise<number> {
  return withEngine(false, {}, async (engine) => {
    const folder = options.cd === undefined ? null : await realFolder(options.cd)
    const root = folder && (repositoryAround(folder, engine.home) ?? folder)
    const found = engine.store.projects
      .all()
      .filter(({ path }) => !root || path === root || path === folder)
      .flatMap((project) => latestOf(engine, project, options))
      .toSorted((a, b) => b.thread.updatedAt - a.thread.updatedAt)
    const listed = await withPresentVerdicts(engine, found.slice(0, options.limit), folder ?? (await realFolder('.')))
    if (options.json) for (const each of listed) console.log(JSON.stringify(recordOf(each)))
    else if (listed.length > 0) console.log(table(listed))
    else if (options.archived) console.error('No thread is archived.')
    else
      console.error(
        inert(`There is no thread ${root ? `in ${root} ` : ''}yet. Start one with warrant exec, or in the window.`),
      )
    if (found.length > listed.length) console.error('There are older threads. Raise --limit to list them.')
    return 0
  })
}
