import { Refusal } from '../../shared/errors.ts'
import { newId, QueuedId, type ThreadId } from '../../shared/ids.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { QueuedMessage } from '../../shared/threads.ts'
import type { Records } from './records.ts'

export function checkMessage(text: string): string {
  if (text.trim() === '') throw new Refusal('The message is empty.')
  if (Buffer.byteLength(text) > limits.message) {
    throw new Refusal(
      `The message is longer than ${formatSize(limits.message)}. Put the text in a file and name the file.`,
    )
  }
  return text.toWellFormed()
}

function publish({ store, feed }: Records, threadId: ThreadId): void {
  feed.thread(threadId, { type: 'queue/changed', queue: store.queue.of(threadId) })
}

export function enqueue(records: Records, threadId: ThreadId, when: QueuedMessage['when'], text: string): void {
  if (records.store.queue.of(threadId).length >= limits.queuedMessages)
    throw new Refusal(`At most ${limits.queuedMessages} messages can wait.`)
  records.store.queue.save(threadId, { id: newId(QueuedId), when, text: checkMessage(text) })
  publish(records, threadId)
}

export function editQueued(records: Records, { id, when, text }: QueuedMessage): void {
  records.store.transaction(() => {
    const { threadId } = records.store.queue.get(id)
    records.store.queue.save(threadId, { id, when, text: checkMessage(text) })
    publish(records, threadId)
  })
}

/** Removes a message and returns its text. To send it, store that in the same transaction. */
export function takeQueued(records: Records, id: QueuedId): string {
  const { threadId, text } = records.store.queue.get(id)
  records.store.queue.remove(id)
  publish(records, threadId)
  return text
}
