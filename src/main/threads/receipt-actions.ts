import { Refusal } from '../../shared/errors.ts'
import type { TurnId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { factsForModel } from '../evidence/model-report.ts'
import { settleEdits } from '../evidence/old-files.ts'
import { CheckRecords } from '../evidence/records.ts'
import { cleared } from '../evidence/test-details.ts'
import { testsIn, withMarks, verdictOf, isDoubt } from '../evidence/verdict.ts'
import type { Store } from '../store/store.ts'
import type { Receipts } from './receipts.ts'
import type { Threads } from './threads.ts'
import { BUSY } from './turn-input.ts'

/** What the user can do about a receipt: accept a weakened test, mark a failure as known, or send it back. */
export function receiptHandlers(store: Store, warrantHome: WarrantHome, receipts: Receipts, threads: Threads) {
  async function open(turnId: TurnId) {
    const { threadId, receipt } = store.turns.get(turnId)
    if (!receipt?.proof) throw new Refusal('That receipt has no test results. Run the checks first.')
    const records = new CheckRecords(warrantHome, threadId)
    const findings = await records.findings(receipt.proof.id)
    if (!findings) throw cleared()
    const thread = store.threads.get(threadId)
    if (thread.state === 'running') throw new Refusal(BUSY)
    return { thread, receipt, records, marked: () => withMarks(findings, store, thread) }
  }

  /** Makes the receipt anew from its findings, now that a mark was added. */
  function renew(turnId: TurnId, { thread, receipt, marked }: Awaited<ReturnType<typeof open>>): void {
    const judged = verdictOf(marked())
    const renewed = { ...receipt, ...(receipt.verdict === 'stale' ? { proof: judged.proof } : judged) }
    const turn = { ...store.turns.get(turnId), receipt: renewed }
    if (thread.receipt?.turnId === turnId) receipts.save(thread.id, turn)
    else store.turns.save(thread.id, turn)
  }

  return {
    async 'checks/accept'({ turnId, testId }) {
      const opened = await open(turnId)
      const { thread, receipt, marked } = opened
      const chosen = testsIn(marked().checks).filter((test) => isDoubt(test) && (testId ?? test.id) === test.id)
      if (chosen.length === 0) throw new Refusal('There is nothing left to accept there.')
      store.transaction(() => {
        const accepted = [...store.checkMemory.of(thread.id).accepted, ...chosen.map(({ mark }) => mark)]
        store.checkMemory.update(thread.id, { accepted })
        renew(turnId, opened)
        const present = store.threads.get(thread.id).receipt
        // The old files move on only to ones that are sound, or a new failure would pass for an old one.
        if (present?.turnId === turnId && present.verdict === 'verified' && receipt.proof?.subject === 'thread')
          settleEdits(store, thread.id, null)
      })
    },

    async 'checks/markKnown'({ turnId, testId }) {
      const opened = await open(turnId)
      const chosen = testsIn(opened.marked().checks)
        .filter(({ id }) => (testId ?? id) === id)
        .filter(({ group }) => group === 'alreadyFailing' || (group === 'failing' && testId !== null))
      if (chosen.length === 0) throw new Refusal('Only a test that failed before this change can be marked as known.')
      store.transaction(() => {
        for (const { mark, name } of chosen) store.knownFailures.add(opened.thread.projectId, { id: mark, name })
        renew(turnId, opened)
      })
    },

    async 'checks/sendBack'({ turnId }) {
      const { thread, records, marked } = await open(turnId)
      const facts = await factsForModel(marked().checks, records, true)
      if (!facts) throw new Refusal('That receipt has no failure to send back.')
      const text = 'Fix what the checks found, without weakening them.'
      await threads.start(thread.id, { kind: 'message', text, facts })
    },
  } satisfies Partial<Handlers>
}
