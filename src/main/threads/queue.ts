import { Refusal } from '../../shared/errors.ts'
import { newId, QueuedId, type ThreadId } from '../../shared/ids.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Params } from '../../shared/methods.ts'
import type { QueuedMessage } from '../../shared/threads.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from './feed.ts'

export type Said = Pick<QueuedMessage, 'text' | 'attachments'>

export function checkMessage(text: string, attachments: readonly unknown[] = []): string {
  if (text.trim() === '' && attachments.length === 0) throw new Refusal('The message is empty.')
  if (Buffer.byteLength(text) > limits.message) {
    throw new Refusal(
      `The message is longer than ${formatSize(limits.message)}. Put the text in a file and name the file.`,
    )
  }
  return text.toWellFormed()
}

/** The messages that wait for a turn, or for its next step. */
export function createQueue(store: Store, feed: Feed) {
  function publish(threadId: ThreadId): void {
    feed.thread(threadId, { type: 'queue/changed', queue: store.queue.of(threadId) })
  }

  function add(threadId: ThreadId, when: QueuedMessage['when'], { text, attachments }: Said): void {
    if (store.queue.of(threadId).length >= limits.queuedMessages)
      throw new Refusal(`At most ${limits.queuedMessages} messages can wait.`)
    store.queue.save(threadId, { id: newId(QueuedId), when, text: checkMessage(text, attachments), attachments })
    publish(threadId)
  }

  function edit({ id, when, text, attachments: kept }: Params<'queue/edit'>): void {
    store.transaction(() => {
      const { threadId, attachments: all } = store.queue.get(id)
      const attachments = all.filter((each) => kept?.some((other) => other.id === each.id) ?? true)
      store.queue.save(threadId, { id, when, text: checkMessage(text, attachments), attachments })
      publish(threadId)
    })
  }

  /** Steers were meant for a turn that will not take them, and must not slip in after the user's next message. */
  function holdSteers(threadId: ThreadId): void {
    for (const message of store.queue.of(threadId)) if (message.when === 'steer') edit({ ...message, when: 'next' })
  }

  /** Removes a message and returns it. To send it, store that in the same transaction. */
  function take(id: QueuedId): Said {
    const { threadId, text, attachments } = store.queue.get(id)
    store.queue.remove(id)
    publish(threadId)
    return { text, attachments }
  }

  return { add, edit, holdSteers, take }
}

export type Queue = ReturnType<typeof createQueue>
