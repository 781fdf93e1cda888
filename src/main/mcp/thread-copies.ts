import type { ThreadId } from '../../shared/ids.ts'
import { isProjectProgram } from './definitions.ts'
import { Server, type ServerOptions } from './server.ts'

/** A project's program runs in a thread's sandbox and folder, so each thread gets a process of its own. */
export class ThreadCopies {
  readonly #copies = new Map<Server, Map<ThreadId, Server>>()
  readonly #options: ServerOptions

  constructor(options: ServerOptions) {
    this.#options = options
  }

  /** The server itself, where all threads share it. */
  of(threadId: ThreadId, server: Server): Server {
    const { definition } = server
    if (!isProjectProgram(definition)) return server
    const copies = this.#copies.get(server) ?? new Map<ThreadId, Server>()
    for (const [id, { users }] of copies)
      if (users.size === 0 && !this.#options.store.threads.find(id)) copies.delete(id)
    const copy = copies.get(threadId) ?? new Server({ ...definition, threadId }, this.#options)
    this.#copies.set(server, copies.set(threadId, copy))
    return copy
  }

  /** The one whose state and log stand for the server: that which started last. */
  latest(server: Server): Server {
    const candidates = isProjectProgram(server.definition) ? this.family(server) : []
    return candidates.reduce((last, each) => (each.startedAt > last.startedAt ? each : last), server)
  }

  /** The server and its copies. */
  family(server: Server): Server[] {
    return [server, ...(this.#copies.get(server)?.values() ?? [])]
  }

  forget(server: Server): void {
    this.#copies.delete(server)
  }
}
