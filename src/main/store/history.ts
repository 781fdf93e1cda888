import * as z from 'zod'
import { Standing, Step } from '../../shared/context.ts'
import { TurnId, type ThreadId } from '../../shared/ids.ts'
import { Source } from '../../shared/items.ts'
import { limits } from '../../shared/limits.ts'
import type { Database } from './database.ts'
import { table, found } from './table.ts'

export const Image = z.object({ file: z.string(), mime: z.string() })
export type Image = z.infer<typeof Image>

export const Message = z.object({
  kind: z.literal('message'),
  role: z.enum(['developer', 'user']),
  source: z.enum([...Standing.options, 'note', 'summary', 'user']),
  text: z.string(),
  images: z.array(Image).optional(),
  /** It adds to the user's request, instead of being a new one. */
  steers: z.literal(true).optional(),
})
export type Message = z.infer<typeof Message>

/** The sources whose latest message holds until it is replaced. */
export const STANDING: readonly Message['source'][] = Standing.options

export const ToolCall = z.object({
  type: z.literal('call'),
  callId: z.string(),
  name: z.string(),
  /** JSON arguments, or plain text when the call is freeform. */
  input: z.string(),
  freeform: z.boolean(),
  /** Why the response ended before this call did. Such a call never runs. */
  cutShort: z.string().optional(),
})
export type ToolCall = z.infer<typeof ToolCall>

/** One item of a response. `raw` is replayed to the model that wrote it; any other model gets `part`. */
export const Output = z.object({
  kind: z.literal('output'),
  origin: z.string(),
  raw: z.unknown(),
  part: z.discriminatedUnion('type', [
    z.object({ type: z.literal('message'), text: z.string(), sources: z.array(Source).optional() }),
    /** A search that the provider ran. `text` is the query. */
    z.object({ type: z.literal('search'), text: z.string(), sources: z.array(Source) }),
    z.object({ type: z.literal('reasoning'), text: z.string() }),
    ToolCall,
  ]),
})
export type Output = z.infer<typeof Output>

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

/** Each degree also drops what the ones before it do: providers' own items, then pictures, then calls as such. */
export const RepairDegree = z.enum(['raw', 'images', 'calls'])
export type RepairDegree = z.infer<typeof RepairDegree>

/** A server refused what came before. From here on that is sent in a plainer form. */
const Repair = z.object({ kind: z.literal('repair'), drops: RepairDegree })

/** The model is sent nothing from before this. */
const Compaction = z.object({ kind: z.literal('compaction') })

export const HistoryEntry = z.discriminatedUnion('kind', [Message, Output, CallResult, Setup, Repair, Compaction])
export type HistoryEntry = z.infer<typeof HistoryEntry>

/** `step` numbers a thread's requests. A result `answers` the `seq` of its call. */
const Row = z.object({
  seq: z.int(),
  turnId: TurnId,
  step: z.int(),
  answers: z.int().nullable(),
  entry: HistoryEntry,
})
type HistoryRow = z.infer<typeof Row>

export function historyTable(db: Database) {
  const rows = table(db, 'history', Row)
  return {
    /** Returns the new row's `seq`. */
    append: (threadId: ThreadId, row: Omit<HistoryRow, 'seq'>): number => rows.add(row, { thread_id: threadId }),
    all: (threadId: ThreadId): HistoryRow[] => rows.all('thread_id = ? ORDER BY seq', threadId),

    /**
     * From the last compaction up to a step, in the order that the model reads: results follow their whole response,
     * in the order of their calls.
     */
    read(threadId: ThreadId, upTo = Number.MAX_SAFE_INTEGER): HistoryRow[] {
      const start = `SELECT coalesce(max(step), 0) FROM history INDEXED BY compactions
        WHERE thread_id = ? AND step <= ? AND entry = '{"kind":"compaction"}'`
      const where = `thread_id = ? AND step BETWEEN (${start}) AND ? ORDER BY step, answers, seq`
      return rows.all(where, threadId, threadId, upTo, upTo)
    },
  }
}

/** `origin` says whose tokens the usage counts. What a step sent is not stored: the history tells. */
const StepRow = Step.extend({ origin: z.string() })

export function stepTable(db: Database) {
  const rows = table(db, 'steps', StepRow)
  return {
    save: (threadId: ThreadId, step: z.infer<typeof StepRow>): void => rows.put(step, { thread_id: threadId }),
    get: (threadId: ThreadId, step: number) =>
      found(rows.first('thread_id = ? AND step = ?', threadId, step), `This thread has no step ${step}.`),
    all: (threadId: ThreadId) => rows.all('thread_id = ?', threadId),

    /** Newest first. */
    page(threadId: ThreadId, before: number | null) {
      const where = `thread_id = ? AND step < ? ORDER BY step DESC LIMIT ${limits.stepsPerPage}`
      return rows.all(where, threadId, before ?? Number.MAX_SAFE_INTEGER)
    },
  }
}
