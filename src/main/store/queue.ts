import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { newId, QueuedId, ThreadId } from '../../shared/ids.ts'
import { limits, formatSize } from '../../shared/limits.ts'
import type { Params } from '../../shared/methods.ts'
import { QueuedMessage } from '../../shared/threads.ts'
import type { Database } from './database.ts'
import type { Feed } from './feed.ts'
import { table, found } from './table.ts'

export type Said = Pick<QueuedMessage, 'text' | 'attachments'>

export function checkMessage(text: string, attachments: readonly unknown[] = []): string {
  if (text.trim() === '' && attachments.length === 0) throw new Refusal('The message is empty.')
  if (Buffer.byteLength(text) <= limits.message) return text.toWellFormed()
  throw new Refusal(
    `The message is longer than ${formatSize(limits.message)}. Put the text in a file and name the file.`,
  )
}

/** The user's messages that wait for a turn, or for its next step. */
export function queueTable(db: Database, feed: Feed) {
  const rows = table(db, 'queue', QueuedMessage, { when: 'moment' })
  const withThread = table(db, 'queue', QueuedMessage.extend({ threadId: ThreadId }), { when: 'moment' })
  const of = (threadId: ThreadId): QueuedMessage[] => rows.all('thread_id = ? ORDER BY rowid', threadId)
  const get = (id: QueuedId) => found(withThread.first('id = ?', id), 'That message has already been sent or removed.')
  const publish = (threadId: ThreadId): void => feed.thread(threadId, { type: 'queue/changed', queue: of(threadId) })

  function save(threadId: ThreadId, message: QueuedMessage): void {
    withThread.put({ ...message, threadId, text: checkMessage(message.text, message.attachments) })
    publish(threadId)
  }

  return {
    of,
    get,

    add(threadId: ThreadId, when: QueuedMessage['when'], said: Said): void {
      if (of(threadId).length >= limits.queuedMessages)
        throw new Refusal(`At most ${limits.queuedMessages} messages can wait.`)
      save(threadId, { ...said, id: newId(QueuedId), when })
    },

    edit: ({ attachments: kept, ...message }: Params<'queue/edit'>): void =>
      db.transaction(() => {
        const { threadId, attachments: all } = get(message.id)
        const attachments = all.filter((each) => kept?.some((other) => other.id === each.id) ?? true)
        save(threadId, { ...message, attachments })
      }),

    /** Steers were meant for a turn that will not take them, and must not slip in after the user's next message. */
    holdSteers(threadId: ThreadId): void {
      for (const message of of(threadId)) if (message.when === 'steer') save(threadId, { ...message, when: 'next' })
    },

    /** Removes a message and returns it. To send it, store that in the same transaction. */
    take(id: QueuedId): Said {
      const { threadId, text, attachments } = get(id)
      rows.remove('id = ?', id)
      publish(threadId)
      return { text, attachments }
    },
  }
}

/** What Warrant is to tell the model at its next step, such as an undo. */
export function pendingNoticeTable(db: Database) {
  return {
    add: (threadId: ThreadId, text: string): void => void db.run('INSERT INTO news VALUES (?, ?)', threadId, text),

    take(threadId: ThreadId): string[] {
      const notices = db.column(z.string(), 'SELECT text FROM news WHERE thread_id = ? ORDER BY rowid', threadId)
      if (notices.length > 0) db.run('DELETE FROM news WHERE thread_id = ?', threadId)
      return notices
    },
  }
}
