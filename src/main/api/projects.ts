import path from 'node:path'
import type { Mode } from '../../shared/access.ts'
import { DEFAULT_CHECKS } from '../../shared/evidence.ts'
import { newId, ProjectId } from '../../shared/ids.ts'
import type { Result } from '../../shared/methods.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import type { Engine } from './engine.ts'

/** The folder's project, which is recorded if it is new. That alone grants nothing. */
export function projectAt(
  { store, feed }: Engine,
  folder: string,
  changes: Partial<Pick<Project, 'mode' | 'scripted' | 'checks' | 'worktreeSetup'>> = {},
): Project {
  return store.transaction(() => {
    const known = store.projects.at(folder) ?? {
      id: newId(ProjectId),
      path: folder,
      name: path.basename(folder),
      mode: 'auto',
      scripted: false,
      checks: null,
      worktreeSetup: { copy: [], command: '' },
    }
    const project: Project = { ...known, ...changes }
    store.projects.save(project)
    feed.app({ type: 'app/changed', changes: { projects: store.projects.all() } })
    return project
  })
}

export async function openProject(
  engine: Engine,
  folder: string,
  mode: Mode,
  sample?: Pick<Project, 'scripted' | 'checks'>,
): Promise<Thread> {
  const { permissions, threads, enforcement, store } = engine
  permissions.checkGrantable(folder)
  const project = store.transaction(() => {
    const opened = projectAt(engine, folder, { mode, ...sample })
    permissions.grant(
      { projectId: opened.id, threadId: null },
      folder,
      mode === 'read-only' ? 'read' : 'write',
      sharedGitFolderOf(folder),
    )
    return opened
  })
  // Opening it again can narrow the grant.
  await Promise.all([enforcement.grantsChanged(), engine.overview.settled()])
  const unused = store.threads.page(project.id).find(({ state, parent }) => state === 'new' && !parent)
  return unused ? engine.feed.updateThread(unused.id, { mode, updatedAt: Date.now() }) : threads.create(project)
}

export async function openSample(engine: Engine): Promise<Result<'project/openSample'>> {
  const [{ createSampleProject }, { SAMPLE_TASK }] = await Promise.all([
    import('../sample/project.ts'),
    import('../sample/script.ts'),
  ])
  const folder = await createSampleProject(engine.warrantHome.file('samples'))
  return {
    thread: await openProject(engine, folder, 'auto', {
      scripted: true,
      checks: { ...DEFAULT_CHECKS, commands: ['npm test'] },
    }),
    task: SAMPLE_TASK,
  }
}
