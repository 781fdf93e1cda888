import type { ThreadId, TurnId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { tailOf } from '../../shared/text.ts'
import type { Turn } from '../../shared/threads.ts'
import { plainText } from '../sandbox/output.ts'
import { StoreFault, unlessStoreFails } from '../store/database.ts'
import type { Store } from '../store/store.ts'
import type { Timeline } from './timeline.ts'
import type { Verdicts } from './verdicts.ts'

const UNKNOWN =
  'error: outcome unknown. Warrant was cut off during this call, which was not run again. Check what it did before you repeat it.'

/** Gives every call that lacks one its result, with what its command had printed. */
function answerOpenCalls(store: Store, threadId: ThreadId, turnId: TurnId): void {
  const rows = store.history.read(threadId)
  const answered = new Set(rows.map(({ answers }) => answers))
  for (const { seq, step, entry } of rows) {
    if (entry.kind !== 'output' || entry.part.type !== 'call' || answered.has(seq)) continue
    const outputs = store.items
      .ofCall(threadId, seq)
      .map(({ body }) => (body.type === 'command_execution' ? body.output : ''))
    const printed = tailOf(plainText(outputs.join('')), limits.toolResult / 4)
    const text = printed ? `${UNKNOWN}\nOutput so far:\n${printed}` : UNKNOWN
    const result = { kind: 'result', callId: entry.part.callId, text } as const
    store.history.append(threadId, { turnId, step, answers: seq, entry: result })
  }
}

/** Closes turns, also those that were left open: by a process that died, or here when the store could not be written. */
export function createRecovery(store: Store, timeline: Timeline, verdicts: Verdicts) {
  const unsaved = new Map<ThreadId, Turn>()

  /** Stores a turn's end. After a failure it may have left calls and items open. */
  function closeTurn(threadId: ThreadId, turn: Turn, unread = false): void {
    store.transaction(() => {
      if (turn.status !== 'completed') {
        answerOpenCalls(store, threadId, turn.id)
        store.queue.holdSteers(threadId)
      }
      // A turn without the model leaves unfinished work unfinished.
      const state =
        turn.kind !== 'work' && turn.status === 'completed'
          ? (store.turns.latestWork(threadId)?.status ?? 'completed')
          : turn.status
      timeline.closeAbandoned(threadId, turn.id)
      store.turns.save(threadId, turn)
      verdicts.record(threadId, turn)
      store.threads.update(threadId, { state, waiting: false, checking: false, ...(unread && { unread }) })
    })
  }

  /** Ends a turn of this process. Where that cannot be stored yet, the user is told all the same. */
  function end(threadId: ThreadId, turn: Turn, unread: boolean): Turn {
    try {
      closeTurn(threadId, turn, unread)
      return turn
    } catch (error) {
      if (!(error instanceof StoreFault)) throw error
      const failed: Turn = { ...turn, status: 'failed', error: error.message }
      unsaved.set(threadId, failed)
      store.feed.thread(threadId, { type: 'turn/changed', turn: failed })
      store.feed.app({ type: 'thread/changed', thread: { ...store.threads.get(threadId), state: 'failed' } })
      return failed
    }
  }

  /** The turns of an instance that is alive are its own to finish. */
  function run(): void {
    for (const [threadId, turn] of unsaved) {
      closeTurn(threadId, turn)
      unsaved.delete(threadId)
    }
    const orphans = () => store.turns.open().filter(({ instance }) => !store.instances.isAlive(instance))
    if (orphans().length === 0) return
    store.transaction(() => {
      for (const { threadId, ...turn } of orphans()) {
        // Where only its checks were cut off, the model's work is done.
        const status = store.threads.get(threadId).checking ? 'completed' : 'interrupted'
        if (turn.status === 'running') closeTurn(threadId, { ...turn, status })
        else timeline.closeAbandoned(threadId, turn.id)
      }
    })
  }

  /** Reading needs no room on the disk, so a recovery that must wait does not stand in its way. */
  const beforeReading = (): void => unlessStoreFails(run)

  return { end, run, beforeReading }
}

export type Recovery = ReturnType<typeof createRecovery>
