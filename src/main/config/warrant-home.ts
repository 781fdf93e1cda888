import { existsSync, mkdirSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import path from 'node:path'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import type { Layers } from './layers.ts'

/** Where Warrant keeps everything, and the user's own home folder. */
export class WarrantHome {
  readonly user: string
  readonly root: string
  /** Where Codex keeps the settings and instructions that Warrant can take over. */
  readonly codex: string
  readonly layers: Layers

  constructor(environment: Environment, layers: Layers = {}) {
    this.layers = layers
    const user = environment['HOME'] || homedir()
    const root = path.resolve(environment['WARRANT_HOME'] || path.join(user, '.warrant'))
    try {
      mkdirSync(root, { recursive: true, mode: 0o700 })
    } catch (error) {
      throw new Refusal(`Cannot keep data in ${root} (${messageOf(error)}). Set WARRANT_HOME to a writable folder.`)
    }
    this.root = realpathSync(root)
    this.user = existsSync(user) ? realpathSync(user) : user
    this.codex = this.resolve(this.user, environment['CODEX_HOME'] || '.codex')
  }

  file = (name: string): string => path.join(this.root, name)
  thread = (thread: ThreadId): string => path.join(this.root, 'threads', thread)
  logs = (thread: ThreadId): string => path.join(this.thread(thread), 'logs')
  /** Among the logs, so that commands can read it and the storage cap covers it. */
  checks = (thread: ThreadId): string => path.join(this.logs(thread), 'checks')
  images = (thread: ThreadId): string => path.join(this.thread(thread), 'images')
  attachments = (thread: ThreadId): string => path.join(this.thread(thread), 'attachments')

  /** One cache per project, so that what one project's commands plant there never runs in another's. */
  cache = (project: ProjectId): string => path.join(this.root, 'caches', project)

  /** Leaves out the folders that hold the user's whole home folder: an agent that may write there has nothing left to gain. */
  narrowerThanUser = (folders: string[]): string[] => folders.filter((folder) => !isInside(folder, this.user))

  /** Resolves a path as typed, where a leading `~` is the user's home folder. */
  resolve(base: string, typed: string): string {
    return path.resolve(
      base,
      typed.replace(/^~(?=$|[/\\])/, () => this.user),
    )
  }
}
