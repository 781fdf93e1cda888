import * as z from 'zod'
import { Step } from '../../shared/context.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { json, type Database } from './database.ts'

/** `origin` says whose tokens the usage counts. What a step sent is not stored: the history tells. */
const Row = Step.extend({ origin: z.string(), usage: json(Step.shape.usage) })
export type StepRow = z.infer<typeof Row>

const SELECT = 'SELECT *, turn_id AS turnId FROM steps WHERE thread_id = ?'

export function stepTable(db: Database) {
  return {
    save(threadId: ThreadId, { step, turnId, model, origin, usage }: StepRow): void {
      db.run(
        'INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?)',
        threadId,
        step,
        turnId,
        model,
        origin,
        JSON.stringify(usage),
      )
    },

    get: (threadId: ThreadId, step: number): StepRow | undefined =>
      db.first(Row, `${SELECT} AND step = ?`, threadId, step),

    all: (threadId: ThreadId): StepRow[] => db.all(Row, SELECT, threadId),

    /** Newest first. */
    page: (threadId: ThreadId, before: number | null): StepRow[] =>
      db.all(
        Row,
        `${SELECT} AND step < ? ORDER BY step DESC LIMIT ?`,
        threadId,
        before ?? Number.MAX_SAFE_INTEGER,
        limits.stepsPerPage,
      ),
  }
}
