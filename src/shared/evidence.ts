import * as z from 'zod'
import { ItemId, RunId, TurnId } from './ids.ts'
import { RepositoryChange } from './repositories.ts'

export const Verdict = z.enum(['unchanged', 'failing', 'stale', 'unverified', 'verified'])
export type Verdict = z.infer<typeof Verdict>

export const CheckKind = z.enum(['test', 'types', 'lint', 'build'])
export type CheckKind = z.infer<typeof CheckKind>

const commands = z.array(z.string().trim().min(1).max(1000)).max(50)

/** The checks that the user set for a project or a thread. With none, Warrant finds the project's own. */
export const CheckSettings = z.object({
  /** Required: a failure sends the model back. */
  commands,
  /** These count for the verdict, but send nobody back. */
  optional: commands.default([]),
  /** No check runs. */
  off: z.boolean().default(false),
  /** Commit the thread's files whenever a turn ends verified. */
  commit: z.boolean(),
})
export type CheckSettings = z.infer<typeof CheckSettings>

export const DEFAULT_CHECKS: CheckSettings = { commands: [], optional: [], off: false, commit: false }

/** What a project's manifests offer, and what the user has decided about its checks. */
export const ProjectChecks = z.object({
  /** Each `command` runs from the top of the project, as one that the user set would. */
  found: z.array(z.object({ command: z.string(), kind: CheckKind, source: z.string() })),
  problems: z.array(z.string()),
  known: z.array(z.object({ id: z.string(), name: z.string() })),
  /** The remembered answer, where running checks needs approval. */
  allowed: z.boolean().nullable(),
})
export type ProjectChecks = z.infer<typeof ProjectChecks>

/** On a command of the model's that runs a check. */
export const CheckMark = z.object({
  /** Why its exit code says nothing about the check, if it does not. */
  voided: z.string().nullable(),
  /** The files at its end, which only formats 1 and 2 recorded. */
  snapshot: z.string().nullable().optional(),
})
export type CheckMark = z.infer<typeof CheckMark>

export const TestStatus = z.enum(['passed', 'failed', 'skipped'])
export type TestStatus = z.infer<typeof TestStatus>

export const TestCounts = z.object({ passed: z.int(), failed: z.int(), skipped: z.int() })
export type TestCounts = z.infer<typeof TestCounts>

export const ReceiptCheck = z.object({
  command: z.string(),
  /** Relative to the project's folder; empty for that folder itself. */
  folder: z.string(),
  required: z.boolean(),
  /** `unfinished`: it could not run, or not to its end. */
  state: z.enum(['waiting', 'running', 'passed', 'failed', 'unfinished']),
  exitCode: z.int().nullable(),
  /** Why it is unfinished, or what beside the code may have made it fail. */
  cause: z.string().nullable().default(null),
  /** Null where no runner's results could be read. */
  tests: TestCounts.nullable().default(null),
  /** It ran on the files as they were at the turn's end. */
  current: z.boolean(),
  /** Its output is read by this. Null if it did not start, and in a receipt without a proof. */
  runId: RunId.nullable().default(null),
  /** Where its run is a command in the timeline. */
  itemId: ItemId.nullable(),
})
export type ReceiptCheck = z.infer<typeof ReceiptCheck>

/**
 * `bent`: it failed, and was changed until it passed. `rewritten`: it passed, was changed and passes, which is a change
 * of behaviour. `stopped`: the code keeps it from running. `settings`: it passes only under the new settings.
 */
export const Weakening = z.enum(['removed', 'skipped', 'bent', 'rewritten', 'stopped', 'settings'])
export type Weakening = z.infer<typeof Weakening>

/** What the comparisons can find about a test, the gravest first. */
export const TestGroup = z.enum([
  'newlyFailing',
  /** Nothing says whether it failed before. */
  'failing',
  'alreadyFailing',
  'weakened',
  /** A file of existing tests or settings that was changed and not compared. */
  'uncompared',
  'flaky',
  'failWithoutChange',
  'passWithoutChange',
  /** Removed, renamed or skipped, though its old form passes on the new code. */
  'retired',
  'known',
  'accepted',
])
export type TestGroup = z.infer<typeof TestGroup>

export const TestEntry = z.object({
  id: z.string(),
  name: z.string(),
  file: z.string().nullable(),
  /** What the name is of: a `suite` is a file or package that did not load, and a `check` is a whole command. */
  of: z.enum(['test', 'suite', 'check', 'file']),
  /** The first line of its failure, if it has one. */
  message: z.string(),
  weakening: Weakening.nullable(),
})
export type TestEntry = z.infer<typeof TestEntry>

/** What Warrant's own runs showed. */
export const Proof = z.object({
  /** Names the whole findings, of which each group here holds at most `limits.listedTests`. */
  id: RunId,
  subject: z.enum(['thread', 'uncommitted']),
  tests: TestCounts,
  /** Those that are not empty, the gravest first. */
  groups: z.array(z.object({ group: TestGroup, total: z.int(), tests: z.array(TestEntry) })),
  /** The old tests were compared with the new, so a weakened one would show. */
  compared: z.boolean(),
  /** Why a comparison is missing. With `canRun`, asking for it would help. */
  notCompared: z.object({ reason: z.string(), canRun: z.boolean() }).nullable(),
})
export type Proof = z.infer<typeof Proof>

/** Computed by Warrant from what ran, never from what the model said. */
export const Receipt = z.object({
  /** As it was when the receipt was made. The thread's own `receipt` has the present one. */
  verdict: Verdict,
  /** One sentence on why. */
  reason: z.string(),
  /** The project's files that it speaks of. Null when they could not be captured. */
  snapshot: z.string().nullable(),
  /** At most `limits.listedFiles`, relative to the project's folder when inside it. A rename has both its names, and counts once. */
  changed: z.array(z.string()),
  changedCount: z.int(),
  added: z.int(),
  removed: z.int(),
  checks: z.array(ReceiptCheck),
  /** Null where nothing changed, and in receipts of formats 1 and 2, which prove nothing now. */
  proof: Proof.nullable().default(null),
  /** What became of branches, tags, the stash and the index. `notes` has the words. */
  git: z.array(RepositoryChange).default([]),
  /** `tests`, `definitions` and `masked` are found only in receipts without a proof. */
  notes: z.array(
    z.object({
      kind: z.enum([
        'checks',
        'uncertain',
        'outside',
        'commit',
        'git',
        'ignored',
        'unkept',
        'snapshot',
        'tests',
        'definitions',
        'masked',
      ]),
      text: z.string(),
    }),
  ),
})
export type Receipt = z.infer<typeof Receipt>

/** A receipt in the making. `comparing`: the checks have ended, and the old code or the old tests are running. */
export const CheckProgress = z.object({
  stage: z.enum(['checking', 'comparing']),
  checks: z.array(ReceiptCheck),
  proof: Proof,
})
export type CheckProgress = z.infer<typeof CheckProgress>

/** The one verdict on a thread's files as they are now, which the engine keeps up. `turnId` has the receipt behind it. */
export const ReceiptSummary = Receipt.pick({ verdict: true, reason: true, added: true, removed: true }).extend({
  turnId: TurnId,
})
export type ReceiptSummary = z.infer<typeof ReceiptSummary>

/** The four runs: the check itself, old code with old tests, old code with new tests, and old tests on new code. */
export const Side = z.enum(['check', 'old', 'oldCode', 'oldTests'])
export type Side = z.infer<typeof Side>

/** How one test did in one run. A null status: it did not run there, and `message` may say why. */
export const TestRun = z.object({ side: Side, runId: RunId, status: TestStatus.nullable(), message: z.string() })
export type TestRun = z.infer<typeof TestRun>
