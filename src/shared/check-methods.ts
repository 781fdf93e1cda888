import * as z from 'zod'
import { CheckSettings, ProjectChecks, TestEntry, TestGroup, TestRun } from './evidence.ts'
import { ProjectId, RunId, ThreadId, TurnId } from './ids.ts'
import { method, nothing, OutputPage } from './method.ts'
import { ChangedFile } from './review.ts'

const testId = z.string().max(64)
const proof = { threadId: ThreadId, proofId: RunId }

/** Checks, their results, and what a reviewer does about them. */
export const checkMethods = {
  'checks/read': method({ projectId: ProjectId }, ProjectChecks),
  'project/setChecks': method({ projectId: ProjectId, checks: CheckSettings }, nothing),
  'thread/setChecks': method({ threadId: ThreadId, checks: CheckSettings.nullable() }, nothing),
  /** Has the question whether the checks may run put again. */
  'checks/forgetAnswer': method({ projectId: ProjectId }, nothing),
  'checks/forgetKnown': method({ projectId: ProjectId, id: testId }, nothing),

  /**
   * Starts a `checks` turn. `again` runs everything afresh; `compare` adds the comparisons that were left out;
   * `uncommitted` judges the files against HEAD, whoever changed them.
   */
  'checks/run': method({ threadId: ThreadId, what: z.enum(['again', 'compare', 'uncommitted']) }, nothing),
  /** Starts a turn that tells the model of this receipt's failing and weakened tests. */
  'checks/sendBack': method({ turnId: TurnId }, nothing),
  /** Accepts a `weakened` or `uncompared` entry as intended, or with null all of them. */
  'checks/accept': method({ turnId: TurnId, testId: testId.nullable() }, nothing),
  /** Marks an `alreadyFailing` or `failing` entry as known in the project, or with null all that failed already. */
  'checks/markKnown': method({ turnId: TurnId, testId: testId.nullable() }, nothing),

  /** The page of a group's tests that starts at `offset`. */
  'checks/tests': method({ ...proof, group: TestGroup, offset: z.int().min(0) }, z.array(TestEntry)),
  /** A test on each side that was run, and the changed files that bear on it, which `changes/read` opens. */
  'checks/test': method({ ...proof, testId }, z.object({ runs: z.array(TestRun), files: z.array(ChangedFile) })),
  'checks/output': method({ threadId: ThreadId, runId: RunId, offset: z.int().min(0) }, OutputPage),
}
