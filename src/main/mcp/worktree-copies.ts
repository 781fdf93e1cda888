import { existsSync } from 'node:fs'
import { Server, type ServerOptions } from './server.ts'

/** A project's own program works on the folder that it starts in, so each worktree gets a process of its own. */
export class WorktreeCopies {
  readonly #copies = new Map<Server, Map<string, Server>>()
  readonly #options: ServerOptions

  constructor(options: ServerOptions) {
    this.#options = options
  }

  /** The server itself, where the folder makes no difference. */
  in(worktree: string, server: Server): Server {
    const { definition } = server
    if (!definition.projectId || !definition.table?.command) return server
    const copies = this.#copies.get(server) ?? new Map<string, Server>()
    for (const [folder, { users }] of copies) if (users.size === 0 && !existsSync(folder)) copies.delete(folder)
    const copy = copies.get(worktree) ?? new Server({ ...definition, worktree }, this.#options)
    this.#copies.set(server, copies.set(worktree, copy))
    return copy
  }

  /** The server and its copies. */
  family(server: Server): Server[] {
    return [server, ...(this.#copies.get(server)?.values() ?? [])]
  }

  forget(server: Server): void {
    this.#copies.delete(server)
  }
}
