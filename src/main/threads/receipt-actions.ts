import { Refusal } from '../../shared/errors.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import type { Params } from '../../shared/methods.ts'
import { COMPLETED } from '../agent/agent.ts'
import type { Request } from '../evidence/judgement.ts'
import { settleEdits } from '../evidence/old-files.ts'
import { CheckRecords } from '../evidence/records.ts'
import { factsForModel } from '../evidence/shortfall.ts'
import { cleared } from '../evidence/test-details.ts'
import { isDoubt, testsIn, verdictOf, withMarks } from '../evidence/verdict.ts'
import { BUSY, type Job } from '../turns/turns.ts'
import { saveReceipt, saveTurn } from './receipts.ts'
import type { Services } from './services.ts'
import type { Threads } from './threads.ts'

// What a reviewer does with a receipt.

type Stored = Pick<Services, 'store' | 'feed' | 'sandbox' | 'trackers'>

/** A turn that only checks. */
export function checksJob(
  { store }: Stored,
  threadId: ThreadId,
  what: Params<'checks/run'>['what'],
  { base, anyway }: Pick<Request, 'base' | 'anyway'> = {},
): Job {
  const before = what === 'compare' && store.turns.latest(threadId)?.receipt?.proof?.subject
  const subject = what === 'uncommitted' ? what : before || 'thread'
  return {
    kind: 'checks',
    async run({ checks }) {
      if (what !== 'compare') checks.forgetRuns()
      await checks.judge({ subject, base, anyway, asked: true })
      return COMPLETED
    },
  }
}

async function open({ store, sandbox }: Stored, turnId: TurnId) {
  const { threadId, receipt } = store.turns.get(turnId)
  if (!receipt?.proof) throw new Refusal('That receipt has no test results. Run the checks first.')
  const records = new CheckRecords(sandbox.home, threadId)
  const findings = await records.findings(receipt.proof.id)
  if (!findings) throw cleared()
  const thread = store.threads.get(threadId)
  if (thread.state === 'running') throw new Refusal(BUSY)
  return { thread, receipt, records, findings, marked: () => withMarks(findings, store, thread) }
}

/** Makes the receipt anew from its findings, now that a mark was added. */
function renew(services: Stored, turnId: TurnId, { thread, receipt, marked }: Awaited<ReturnType<typeof open>>): void {
  const { store } = services
  const { threadId: _thread, undoneBy: _keeper, ...stored } = store.turns.get(turnId)
  const judged = verdictOf(marked())
  const turn = {
    ...stored,
    receipt: { ...receipt, ...(receipt.verdict === 'stale' ? { proof: judged.proof } : judged) },
  }
  if (thread.receipt?.turnId === turnId) saveReceipt(services, thread.id, turn)
  else saveTurn(services, thread.id, turn)
}

export async function acceptTests(services: Stored, turnId: TurnId, testId: string | null): Promise<void> {
  const { store } = services
  const opened = await open(services, turnId)
  const { thread, receipt, marked } = opened
  const chosen = testsIn(marked().checks).filter((test) => isDoubt(test) && (testId ?? test.id) === test.id)
  if (chosen.length === 0) throw new Refusal('There is nothing left to accept there.')
  store.transaction(() => {
    const accepted = [...store.checkMemory.of(thread.id).accepted, ...chosen.map(({ mark }) => mark)]
    store.checkMemory.update(thread.id, { accepted })
    renew(services, turnId, opened)
    const present = store.threads.get(thread.id).receipt
    // The old files move on only to ones that are sound, or a new failure would pass for an old one.
    if (present?.turnId === turnId && present.verdict === 'verified' && receipt.proof?.subject === 'thread')
      settleEdits(store, thread.id, null)
  })
}

export async function markKnown(services: Stored, turnId: TurnId, testId: string | null): Promise<void> {
  const { store } = services
  const opened = await open(services, turnId)
  const chosen = testsIn(opened.marked().checks).filter(({ id, group }) =>
    testId === null ? group === 'alreadyFailing' : id === testId && (group === 'alreadyFailing' || group === 'failing'),
  )
  if (chosen.length === 0) throw new Refusal('Only a test that failed before this change can be marked as known.')
  store.transaction(() => {
    for (const { mark, name } of chosen) store.knownFailures.add(opened.thread.projectId, { id: mark, name })
    renew(services, turnId, opened)
  })
}

export async function sendBack(services: Stored, threads: Threads, turnId: TurnId): Promise<void> {
  const { thread, records, marked } = await open(services, turnId)
  const facts = await factsForModel(marked().checks, records, true)
  if (!facts) throw new Refusal('That receipt has no failure to send back.')
  await threads.start(thread.id, { kind: 'message', text: 'Fix what the checks found, without weakening them.', facts })
}
