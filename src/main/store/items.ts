import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { ThreadId, type AttachmentId, type ItemId, type TurnId } from '../../shared/ids.ts'
import { Item, ItemBody, type BodyOf, type PlanStep } from '../../shared/items.ts'
import { json, type Database } from './database.ts'

const Row = Item.extend({ body: json(ItemBody) })
const RowWithThread = Row.extend({ threadId: ThreadId })
const SELECT = 'SELECT *, thread_id AS threadId, turn_id AS turnId FROM items'

export function itemTable(db: Database) {
  function latest(threadId: ThreadId, type: ItemBody['type']): ItemBody | undefined {
    const sql = `${SELECT} WHERE thread_id = ? AND json_extract(body, '$.type') = ? ORDER BY position DESC LIMIT 1`
    return db.first(Row, sql, threadId, type)?.body
  }

  return {
    /** `call` is the history entry of the tool call that the item shows. */
    add(threadId: ThreadId, item: Omit<Item, 'position'>, call: number | null): Item {
      const sql = 'INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?)'
      return {
        ...item,
        position: db.run(sql, item.id, threadId, item.turnId, call, item.status, JSON.stringify(item.body)),
      }
    },

    save({ position, status, body }: Item): void {
      db.run('UPDATE items SET status = ?, body = ? WHERE position = ?', status, JSON.stringify(body), position)
    },

    get(id: ItemId): Item & { threadId: ThreadId } {
      const item = db.first(RowWithThread, `${SELECT} WHERE id = ?`, id)
      if (!item) throw new Refusal(`There is no item ${id}.`)
      return item
    },

    all: (threadId: ThreadId): Item[] => db.all(Row, `${SELECT} WHERE thread_id = ? ORDER BY position`, threadId),

    /** The last `count` items before a position, oldest first. */
    before: (threadId: ThreadId, position: number, count: number): Item[] =>
      db
        .all(
          Row,
          `${SELECT} WHERE thread_id = ? AND position < ? ORDER BY position DESC LIMIT ?`,
          threadId,
          position,
          count,
        )
        .toReversed(),

    latestPlan(threadId: ThreadId): PlanStep[] {
      const body = latest(threadId, 'todo_list')
      return body?.type === 'todo_list' ? body.steps : []
    },

    latestText(threadId: ThreadId, type: 'user_message' | 'agent_message'): string {
      const body = latest(threadId, type)
      return body?.type === type ? body.text : ''
    },

    /** The last that the model said in a turn. */
    answerIn(turnId: TurnId): string {
      const sql = `${SELECT} WHERE turn_id = ? AND json_extract(body, '$.type') = 'agent_message' ORDER BY position DESC LIMIT 1`
      const body = db.first(Row, sql, turnId)?.body
      return body?.type === 'agent_message' ? body.text : ''
    },

    firstMessageIn(turnId: TurnId): BodyOf<'user_message'> | undefined {
      const sql = `${SELECT} WHERE turn_id = ? AND json_extract(body, '$.type') = 'user_message' ORDER BY position LIMIT 1`
      const body = db.first(Row, sql, turnId)?.body
      return body?.type === 'user_message' ? body : undefined
    },

    /** Whether a message of the thread, sent or queued, has this attachment. */
    hasAttachment(threadId: ThreadId, id: AttachmentId): boolean {
      const sql = `SELECT 1 FROM items WHERE thread_id = ? AND instr(json_extract(body, '$.attachments'), ?)
        UNION SELECT 1 FROM queue WHERE thread_id = ? AND instr(attachments, ?)`
      return db.all(z.unknown(), sql, threadId, id, threadId, id).length > 0
    },

    unsandboxedIn: (turnId: TurnId): string[] =>
      db
        .all(Row, `${SELECT} WHERE turn_id = ? AND json_extract(body, '$.sandboxed') = 0 ORDER BY position`, turnId)
        .flatMap(({ body }) => (body.type === 'command_execution' ? [body.command] : [])),

    hasCutOffCommand: (turnId: TurnId): boolean =>
      db
        .all(Row, `${SELECT} WHERE turn_id = ? AND status = 'interrupted'`, turnId)
        .some(({ body }) => body.type === 'command_execution'),

    openIn: (turnId: TurnId): Item[] => db.all(Row, `${SELECT} WHERE turn_id = ? AND status = 'in_progress'`, turnId),

    ofCall: (threadId: ThreadId, call: number): Item[] =>
      db.all(Row, `${SELECT} WHERE thread_id = ? AND call = ? ORDER BY position`, threadId, call),
  }
}
