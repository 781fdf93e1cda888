import * as z from 'zod'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import { json, type Database } from './database.ts'

export const Message = z.object({
  kind: z.literal('message'),
  role: z.enum(['developer', 'user']),
  source: z.enum([
    'permissions',
    'user_instructions',
    'project_instructions',
    'environment',
    'note',
    'summary',
    'user',
  ]),
  text: z.string(),
})
export type Message = z.infer<typeof Message>

export const ToolCall = z.object({
  type: z.literal('call'),
  callId: z.string(),
  name: z.string(),
  /** JSON arguments, or plain text when the call is freeform. */
  input: z.string(),
  freeform: z.boolean(),
})
export type ToolCall = z.infer<typeof ToolCall>

/** One item of a response. `raw` is replayed to the model that wrote it; any other model gets `part`. */
export const Output = z.object({
  kind: z.literal('output'),
  origin: z.string(),
  raw: z.unknown(),
  part: z.discriminatedUnion('type', [
    z.object({ type: z.literal('message'), text: z.string() }),
    z.object({ type: z.literal('reasoning'), text: z.string() }),
    ToolCall,
  ]),
})
export type Output = z.infer<typeof Output>

export const Image = z.object({ file: z.string(), mime: z.string() })
export type Image = z.infer<typeof Image>

export const CallResult = z.object({
  kind: z.literal('result'),
  callId: z.string(),
  text: z.string(),
  image: Image.optional(),
})
export type CallResult = z.infer<typeof CallResult>

/** What a model is sent. */
export type Exchange = Message | Output | CallResult

/** The instructions and tools from here on. */
export const Setup = z.object({
  kind: z.literal('setup'),
  instructions: z.string(),
  tools: z.array(z.object({ name: z.string(), description: z.string(), parameters: z.unknown() })),
})
export type Setup = z.infer<typeof Setup>

/** A server refused what came before. From here on that is sent without raw items, and perhaps without pictures. */
export const Repair = z.object({ kind: z.literal('repair'), dropsImages: z.boolean() })
export type Repair = z.infer<typeof Repair>

export const HistoryEntry = z.discriminatedUnion('kind', [Message, Output, CallResult, Setup, Repair])
export type HistoryEntry = z.infer<typeof HistoryEntry>

/** `step` numbers a thread's requests. A result `answers` the `seq` of its call. */
const Row = z.object({ seq: z.int(), step: z.int(), answers: z.int().nullable(), entry: json(HistoryEntry) })
export type HistoryRow = z.infer<typeof Row>

export function historyTable(db: Database) {
  return {
    append(threadId: ThreadId, turnId: TurnId, row: Omit<HistoryRow, 'seq'>): HistoryRow {
      const sql = 'INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?)'
      return { ...row, seq: db.run(sql, threadId, turnId, row.step, row.answers, JSON.stringify(row.entry)) }
    },

    /** In the order that the model reads: results follow their whole response, in the order of their calls. */
    read: (threadId: ThreadId): HistoryRow[] =>
      db.all(Row, 'SELECT * FROM history WHERE thread_id = ? ORDER BY step, answers, seq', threadId),
  }
}
