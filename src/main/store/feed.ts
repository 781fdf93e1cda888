import { EventEmitter } from 'node:events'
import type { ThreadEvent, AppEvent } from '../../shared/events.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { Database } from './database.ts'

/** Tells subscribers what changed, and only once it is committed. The tables publish their own changes here. */
export class Feed extends EventEmitter<{ app: [AppEvent]; thread: [ThreadId, ThreadEvent]; notes: [ProjectId] }> {
  readonly #db: Database

  constructor(db: Database) {
    super()
    this.setMaxListeners(0)
    this.#db = db
  }

  app(event: AppEvent): void {
    this.#db.afterCommit(() => this.emit('app', event))
  }

  thread(threadId: ThreadId, event: ThreadEvent): void {
    this.#db.afterCommit(() => this.emit('thread', threadId, event))
  }
}
