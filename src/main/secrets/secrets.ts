import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { SecretFile } from '../../shared/secrets.ts'
import type { Permissions } from '../access/permissions.ts'
import { plainName } from '../code/ripgrep.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { covers } from '../sandbox/policy.ts'
import type { Store } from '../store/store.ts'
import { statOf } from '../system/disk.ts'
import { ancestorsOf, isInside } from '../system/paths.ts'
import { openArchive } from './archive.ts'
import { gitConfigOf } from './finder.ts'
import { projectSecrets, type ProjectSecrets, type Scope } from './project-secrets.ts'
import { threadSecrets, type ThreadSecrets } from './thread-secrets.ts'

function scopeOf(root: string, project: string, folders: string[], unconfined = false): Scope {
  // A worktree has the remotes of the project's repository, which may begin above the project.
  const around = unconfined || root !== project ? [project, ...ancestorsOf(project)] : []
  const repository = around.find((folder) => statOf(path.join(folder, '.git')))
  return {
    root,
    folders,
    files: repository ? [gitConfigOf(repository)] : [],
    mayRead: (real) => unconfined || folders.some((folder) => isInside(folder, real)),
    nameOf(real) {
      const base = [root, project].find((folder) => isInside(folder, real))
      return base ? plainName(path.relative(base, real)) : real
    },
  }
}

export type Secrets = ReturnType<typeof createSecrets>

/** The secret values of every project, and which of their files the user has revealed to the model. */
export function createSecrets(store: Store, warrantHome: WarrantHome, permissions: Permissions) {
  const archive = openArchive(warrantHome.file('secrets'))
  const projects = new Map<ProjectId, ProjectSecrets>()
  const threads = new Map<ThreadId, WeakRef<ThreadSecrets>>()
  const pending = new Set<Promise<unknown>>()

  function ofProject(id: ProjectId): ProjectSecrets {
    const project = projects.get(id) ?? projectSecrets(id, store, archive, warrantHome.root)
    projects.set(id, project)
    return project
  }

  function scopeOfThread(threadId: ThreadId): Scope {
    const thread = store.threads.get(threadId)
    const [root, project] = [store.threads.rootOf(thread), store.projects.get(thread.projectId).path]
    const grants = permissions.grantsOf(thread)
    // A worktree may lack the project's .env, whose values can still turn up in a message or an uncommitted file.
    const behind = covers(grants, { path: root, access: 'read' }) ? [project] : []
    const folders = new Set([...grants.map((grant) => grant.path), ...behind, warrantHome.attachments(threadId)])
    return scopeOf(root, project, [...folders], permissions.modeOf(thread) === 'full-access')
  }

  function track<Result>(work: Promise<Result>): Promise<Result> {
    pending.add(work)
    return work.finally(() => pending.delete(work))
  }

  return {
    /** For what the user types for the model, and Warrant stores before it is sent. */
    hide: (projectId: ProjectId, text: string): string => ofProject(projectId).known.hide(text),

    of(threadId: ThreadId): ThreadSecrets {
      const known = threads.get(threadId)?.deref()
      if (known) return known
      const secrets = threadSecrets(
        ofProject(store.threads.get(threadId).projectId),
        () => scopeOfThread(threadId),
        track,
      )
      threads.set(threadId, new WeakRef(secrets))
      return secrets
    },

    async filesOf(projectId: ProjectId): Promise<SecretFile[]> {
      const root = store.projects.get(projectId).path
      if (permissions.isGranted(root)) await ofProject(projectId).look(scopeOf(root, root, [root]))
      return ofProject(projectId).known.files
    },

    reveal(projectId: ProjectId, file: string, revealed: boolean): void {
      const project = ofProject(store.projects.get(projectId).id)
      const isKnown = project.known.files.some((each) => each.file === file)
      if (revealed && !isKnown) throw new Refusal(`Warrant hides nothing of ${file}.`)
      project.reveal(file, revealed)
    },

    async close(): Promise<void> {
      await Promise.allSettled(pending)
      for (const project of projects.values()) project.stopWatching()
    },
  }
}
