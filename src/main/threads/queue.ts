import { Refusal } from '../../shared/errors.ts'
import { newId, QueuedId, type ThreadId } from '../../shared/ids.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Params } from '../../shared/methods.ts'
import type { QueuedMessage } from '../../shared/threads.ts'
import type { Records } from './records.ts'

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

function publish({ store, feed }: Records, threadId: ThreadId): void {
  feed.thread(threadId, { type: 'queue/changed', queue: store.queue.of(threadId) })
}

export function enqueue(
  records: Records,
  threadId: ThreadId,
  when: QueuedMessage['when'],
  { text, attachments }: Said,
): void {
  if (records.store.queue.of(threadId).length >= limits.queuedMessages)
    throw new Refusal(`At most ${limits.queuedMessages} messages can wait.`)
  records.store.queue.save(threadId, { id: newId(QueuedId), when, text: checkMessage(text, attachments), attachments })
  publish(records, threadId)
}

export function editQueued(records: Records, { id, when, text, attachments: kept }: Params<'queue/edit'>): void {
  records.store.transaction(() => {
    const { threadId, attachments: all } = records.store.queue.get(id)
    const attachments = all.filter((each) => kept?.some((other) => other.id === each.id) ?? true)
    records.store.queue.save(threadId, { id, when, text: checkMessage(text, attachments), attachments })
    publish(records, threadId)
  })
}

/** Steers were meant for a turn that will not take them, and must not slip in after the user's next message. */
export function holdSteers(records: Records, threadId: ThreadId): void {
  for (const message of records.store.queue.of(threadId))
    if (message.when === 'steer') editQueued(records, { ...message, when: 'next' })
}

/** Removes a message and returns it. To send it, store that in the same transaction. */
export function takeQueued(records: Records, id: QueuedId): Said {
  const { threadId, text, attachments } = records.store.queue.get(id)
  records.store.queue.remove(id)
  publish(records, threadId)
  return { text, attachments }
}
