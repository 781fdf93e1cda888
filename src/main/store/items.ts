import { type AttachmentId, type ItemId, type TurnId, ThreadId } from '../../shared/ids.ts'
import { Item, type PlanStep, type ItemBody, type BodyOf } from '../../shared/items.ts'
import type { Database } from './database.ts'
import { table, found } from './table.ts'

const OF_TYPE = "json_extract(body, '$.type') = ?"

export function itemTable(db: Database) {
  const rows = table(db, 'items', Item)
  const withThread = table(db, 'items', Item.extend({ threadId: ThreadId }))
  const latest = (within: 'thread_id' | 'turn_id', id: string, type: ItemBody['type']) =>
    rows.first(`${within} = ? AND ${OF_TYPE} ORDER BY position DESC`, id, type)?.body
  const textIn = (body: ItemBody | undefined): string => (body && 'text' in body ? body.text : '')

  return {
    /** `call` is the history entry of the tool call that the item shows. */
    add(threadId: ThreadId, item: Omit<Item, 'position'>, call: number | null): Item {
      return { ...item, position: rows.add(item, { thread_id: threadId, call }) }
    },

    save: ({ position, status, body }: Item): void => rows.update({ status, body }, 'position = ?', position),
    get: (id: ItemId) => found(withThread.first('id = ?', id), `There is no item ${id}.`),
    all: (threadId: ThreadId): Item[] => rows.all('thread_id = ? ORDER BY position', threadId),

    /** The last `count` items before a position, oldest first. */
    before: (threadId: ThreadId, position: number, count: number): Item[] =>
      rows.all('thread_id = ? AND position < ? ORDER BY position DESC LIMIT ?', threadId, position, count).toReversed(),

    latestPlan(threadId: ThreadId): PlanStep[] {
      const body = latest('thread_id', threadId, 'todo_list')
      return body?.type === 'todo_list' ? body.steps : []
    },

    latestText: (id: ThreadId, type: 'user_message' | 'agent_message'): string => textIn(latest('thread_id', id, type)),

    /** The last that the model said in a turn. */
    answerIn: (turnId: TurnId): string => textIn(latest('turn_id', turnId, 'agent_message')),

    firstMessageIn(turnId: TurnId): BodyOf<'user_message'> | undefined {
      const body = rows.first(`turn_id = ? AND ${OF_TYPE} ORDER BY position`, turnId, 'user_message')?.body
      return body?.type === 'user_message' ? body : undefined
    },

    /** Whether a message of the thread, sent or queued, has this attachment. */
    hasAttachment(threadId: ThreadId, id: AttachmentId): boolean {
      const sql = `SELECT 1 FROM items WHERE thread_id = ? AND instr(json_extract(body, '$.attachments'), ?)
        UNION SELECT 1 FROM queue WHERE thread_id = ? AND instr(attachments, ?)`
      return db.has(sql, threadId, id, threadId, id)
    },

    unsandboxedIn: (turnId: TurnId): string[] =>
      rows
        .all("turn_id = ? AND json_extract(body, '$.sandboxed') = 0 ORDER BY position", turnId)
        .flatMap(({ body }) => (body.type === 'command_execution' ? [body.command] : [])),

    hasCutOffCommand: (turnId: TurnId): boolean =>
      rows.all("turn_id = ? AND status = 'interrupted'", turnId).some(({ body }) => body.type === 'command_execution'),

    openIn: (turnId: TurnId): Item[] => rows.all("turn_id = ? AND status = 'in_progress'", turnId),
    ofCall: (id: ThreadId, call: number): Item[] => rows.all('thread_id = ? AND call = ? ORDER BY position', id, call),
  }
}
