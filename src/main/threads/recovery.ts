import type { ThreadId, TurnId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { tailOf } from '../../shared/reducers.ts'
import { Turn } from '../../shared/threads.ts'
import { plainText } from '../sandbox/output.ts'
import type { Records } from './recorder.ts'

const UNKNOWN =
  'error: outcome unknown. Warrant ended during this call, which was not run again. Check what it did before you repeat it.'

/** Gives every call that lacks one its result, with what its command had printed. */
export function answerOpenCalls({ store }: Records, threadId: ThreadId, turnId: TurnId): void {
  const rows = store.history.read(threadId)
  const answered = new Set(rows.map(({ answers }) => answers))
  for (const { seq, step, entry } of rows) {
    if (entry.kind !== 'output' || entry.part.type !== 'call' || answered.has(seq)) continue
    const printed = store.items
      .ofCall(threadId, seq)
      .map(({ body }) => (body.type === 'command_execution' ? body.output : ''))
      .join('')
    const text = printed ? `${UNKNOWN}\nOutput so far:\n${tailOf(plainText(printed), limits.toolResult / 4)}` : UNKNOWN
    store.history.append(threadId, turnId, {
      step,
      answers: seq,
      entry: { kind: 'result', callId: entry.part.callId, text },
    })
  }
}

/** Closes what dead processes left open. Turns whose owner is alive are theirs to finish. */
export function recover(records: Records): void {
  const { store, feed, timeline } = records
  const orphans = () => store.turns.open().filter(({ owner }) => !store.owners.isAlive(owner))
  if (orphans().length === 0) return
  store.transaction(() => {
    for (const { threadId, ...orphan } of orphans()) {
      for (const item of store.items.openIn(orphan.id)) timeline.save(threadId, { ...item, status: 'interrupted' })
      if (orphan.status !== 'running') continue
      answerOpenCalls(records, threadId, orphan.id)
      const turn: Turn = { ...Turn.parse(orphan), status: 'interrupted' }
      store.turns.save(turn)
      feed.thread(threadId, { type: 'turn/changed', turn })
      feed.updateThread(threadId, { state: 'interrupted' })
    }
  })
}
