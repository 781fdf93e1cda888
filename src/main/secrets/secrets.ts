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
import { isInside } from '../system/paths.ts'
import { openArchive, type SecretArchive } from './archive.ts'
import { gitConfigOf } from './finder.ts'
import { projectSecrets, type ProjectSecrets, type Scope } from './project-secrets.ts'
import { threadSecrets, type ThreadSecrets } from './thread-secrets.ts'

/** Of the repository that the folder is in, which may begin above it. */
function gitConfigAround(folder: string): string[] {
  if (statOf(path.join(folder, '.git'))) return [gitConfigOf(folder)]
  return path.dirname(folder) === folder ? [] : gitConfigAround(path.dirname(folder))
}

function scopeOf(root: string, project: string, folders: string[], unconfined = false): Scope {
  return {
    ...{ root, folders },
    // A worktree has the remotes of the project's repository.
    files: unconfined || root !== project ? gitConfigAround(project) : [],
    mayRead: (real) => unconfined || folders.some((folder) => isInside(folder, real)),
    nameOf(real) {
      const base = [root, project].find((folder) => isInside(folder, real))
      return base ? plainName(path.relative(base, real)) : real
    },
  }
}

/** The secret values of every project, and which of their files the user has revealed to the model. */
export class Secrets {
  readonly #store: Store
  readonly #warrantHome: WarrantHome
  readonly #permissions: Permissions
  readonly #archive: SecretArchive
  readonly #projects = new Map<ProjectId, ProjectSecrets>()
  readonly #threads = new Map<ThreadId, WeakRef<ThreadSecrets>>()
  readonly #pending = new Set<Promise<unknown>>()

  constructor(store: Store, warrantHome: WarrantHome, permissions: Permissions) {
    this.#store = store
    this.#warrantHome = warrantHome
    this.#permissions = permissions
    this.#archive = openArchive(warrantHome.file('secrets'))
  }

  #project(id: ProjectId): ProjectSecrets {
    const project = this.#projects.get(id) ?? projectSecrets(id, this.#store, this.#archive, this.#warrantHome.root)
    this.#projects.set(id, project)
    return project
  }

  #scopeOf(threadId: ThreadId): Scope {
    const { threads, projects } = this.#store
    const thread = threads.get(threadId)
    const root = threads.rootOf(thread)
    const project = projects.get(thread.projectId).path
    const grants = this.#permissions.grantsOf(thread)
    // A worktree may lack the project's .env, whose values can still turn up in a message or an uncommitted file.
    const behind = covers(grants, { path: root, access: 'read' }) ? [project] : []
    const folders = new Set([...grants.map((grant) => grant.path), ...behind, this.#warrantHome.attachments(threadId)])
    return scopeOf(root, project, [...folders], this.#permissions.modeOf(thread) === 'full-access')
  }

  #track = <Result>(work: Promise<Result>): Promise<Result> => {
    this.#pending.add(work)
    return work.finally(() => this.#pending.delete(work))
  }

  of(threadId: ThreadId): ThreadSecrets {
    const known = this.#threads.get(threadId)?.deref()
    if (known) return known
    const project = this.#project(this.#store.threads.get(threadId).projectId)
    const secrets = threadSecrets(project, () => this.#scopeOf(threadId), this.#track)
    this.#threads.set(threadId, new WeakRef(secrets))
    return secrets
  }

  /** For what the user types for the model, and Warrant stores before it is sent. */
  hide(projectId: ProjectId, text: string): string {
    return this.#project(projectId).known.hide(text)
  }

  async filesOf(projectId: ProjectId): Promise<SecretFile[]> {
    const root = this.#store.projects.get(projectId).path
    const project = this.#project(projectId)
    if (this.#permissions.isGranted(root)) await project.look(scopeOf(root, root, [root]))
    return project.known.files
  }

  reveal(projectId: ProjectId, file: string, revealed: boolean): void {
    const project = this.#project(this.#store.projects.get(projectId).id)
    if (revealed && !project.known.files.some((each) => each.file === file))
      throw new Refusal(`Warrant hides nothing of ${file}.`)
    project.reveal(file, revealed)
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#pending)
    for (const project of this.#projects.values()) project.stopWatching()
  }
}
