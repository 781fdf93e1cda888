import { Refusal } from '../../shared/errors.ts'
import type { RunId, ThreadId, TurnId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Handlers } from '../../shared/methods.ts'
import { checkConsent } from '../access/check-consent.ts'
import { findChecks } from '../evidence/checks/find.ts'
import { factsForModel } from '../evidence/model-report.ts'
import { settleEdits } from '../evidence/old-files.ts'
import { commandLineOf } from '../evidence/plan.ts'
import { CheckRecords } from '../evidence/records.ts'
import { cleared, runsOf } from '../evidence/test-details.ts'
import { entryOf, testsIn, withMarks, verdictOf, isDoubt } from '../evidence/verdict.ts'
import { readLog, readOutput } from '../threads/command-output.ts'
import { BUSY } from '../threads/turn-input.ts'
import type { Engine } from './engine.ts'

/** Checks, their results, and what a reviewer does about them. */
export function checkHandlers({
  store,
  warrantHome,
  threads,
  permissions,
  lists,
  snapshots,
  receipts,
  overview,
}: Engine) {
  async function findingsOf(threadId: ThreadId, proofId: RunId) {
    const thread = store.threads.get(threadId)
    const live = threads.runtimes.get(threadId)?.checking?.findings
    const findings = live?.id === proofId ? live : await new CheckRecords(warrantHome, threadId).findings(proofId)
    if (!findings) throw cleared()
    return withMarks(findings, store, thread)
  }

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
    async 'checks/read'({ projectId }) {
      const root = store.projects.get(projectId).path
      const { checks, problems } = permissions.isGranted(root)
        ? await findChecks(root, new Map())
        : { checks: [], problems: [] }
      return {
        found: checks.map((check) => ({ command: commandLineOf(check), kind: check.kind, source: check.source })),
        problems,
        known: store.knownFailures.of(projectId),
        allowed: checkConsent(store, projectId).get()?.allowed ?? null,
      }
    },
    'project/setChecks': ({ projectId, checks }) =>
      void store.projects.save(store.projects.get(projectId).path, { checks }),
    'thread/setChecks': ({ threadId, checks }) => void store.threads.update(threadId, { checks }),
    'checks/forgetAnswer': ({ projectId }) => checkConsent(store, projectId).forget(),
    'checks/forgetKnown': ({ projectId, id }) => store.knownFailures.remove(projectId, id),
    'verdicts/refresh': overview.lookAtFiles,

    'checks/run': ({ threadId, what }) => threads.start(threadId, { kind: 'checks', what }).then(() => {}),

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

    async 'checks/tests'({ threadId, proofId, group, offset }) {
      const { checks } = await findingsOf(threadId, proofId)
      const page = testsIn(checks, group).slice(offset, offset + 4 * limits.listedTests)
      return page.map(entryOf)
    },
    async 'checks/test'({ threadId, proofId, testId }) {
      const { checks, edits } = await findingsOf(threadId, proofId)
      const check = checks.find(({ tests }) => tests.some(({ id }) => id === testId))
      const test = check?.tests.find(({ id }) => id === testId)
      if (!check || !test) throw new Refusal('That test is no longer in this list.')
      const root = store.threads.rootById(threadId)
      const own = (edits ?? [])
        .filter(({ path }) => test.paths.includes(path))
        .map((edit) => ({ ...edit, certain: true }))
      // The results can outlast the snapshots.
      const changes = await lists.ofEdits([{ snapshots: snapshots.of(root), edits: own }], root).catch(() => null)
      return { runs: await runsOf(check, test, new CheckRecords(warrantHome, threadId)), files: changes?.files ?? [] }
    },
    async 'checks/output'({ threadId, runId, offset }) {
      const records = new CheckRecords(warrantHome, store.threads.get(threadId).id)
      const page = await readLog(records.log(runId), offset)
      if (page) return page
      const run = await records.run(runId)
      // A check that is about to start has no log yet.
      if (!run && threads.runtimes.get(threadId)?.checking) return { text: '', next: null, cleared: false }
      if (!run) throw cleared()
      if (run.itemId) return readOutput(store, warrantHome, run.itemId, offset)
      return { text: run.tail, next: null, cleared: true }
    },
  } satisfies Partial<Handlers>
}
