import { Refusal } from '../../shared/errors.ts'
import type { RunId, ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Handlers } from '../../shared/methods.ts'
import { checkConsent } from '../access/check-consent.ts'
import { findChecks } from '../evidence/checks/find.ts'
import { commandLineOf } from '../evidence/plan.ts'
import { CheckRecords } from '../evidence/records.ts'
import { cleared, runsOf } from '../evidence/test-details.ts'
import { entryOf, testsIn, withMarks } from '../evidence/verdict.ts'
import { readLog, readOutput } from '../threads/command-output.ts'
import type { Engine } from './engine.ts'

/** Checks and their results. */
export function checkHandlers({ store, warrantHome, threads, permissions, lists, snapshots, overview }: Engine) {
  async function findingsOf(threadId: ThreadId, proofId: RunId) {
    const thread = store.threads.get(threadId)
    const live = threads.runtimes.get(threadId)?.checking?.findings
    const findings = live?.id === proofId ? live : await new CheckRecords(warrantHome, threadId).findings(proofId)
    if (!findings) throw cleared()
    return withMarks(findings, store, thread)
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
