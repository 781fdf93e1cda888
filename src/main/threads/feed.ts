import { EventEmitter } from 'node:events'
import type { AppEvent, ThreadEvent } from '../../shared/events.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Store } from '../store/store.ts'

/** Tells subscribers what changed, and only once it is committed. */
export class Feed extends EventEmitter<{ app: [AppEvent]; thread: [ThreadId, ThreadEvent]; notes: [ProjectId] }> {
  readonly #store: Store

  constructor(store: Store) {
    super()
    this.setMaxListeners(0)
    this.#store = store
  }

  app(event: AppEvent): void {
    this.#store.afterCommit(() => this.emit('app', event))
  }

  thread(threadId: ThreadId, event: ThreadEvent): void {
    this.#store.afterCommit(() => this.emit('thread', threadId, event))
  }

  /** A project's note shows in all its threads, so each subscription reads its own. */
  notes(projectId: ProjectId): void {
    this.#store.afterCommit(() => this.emit('notes', projectId))
  }

  saveTurn(threadId: ThreadId, turn: Turn): void {
    this.#store.turns.save(turn)
    this.thread(threadId, { type: 'turn/changed', turn })
  }

  updateThread(id: ThreadId, changes: Partial<Thread>): Thread {
    const thread = this.#store.threads.update(id, changes)
    this.app({ type: 'thread/changed', thread })
    return thread
  }
}
