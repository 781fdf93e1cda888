import { isAbsolute, join } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import type { Receipt } from '../../shared/evidence.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { describeChanges, isReversible, type RepositoryChange } from '../../shared/repositories.ts'
import type { Turn } from '../../shared/threads.ts'
import { listOf } from '../../shared/wording.ts'
import type { ChangeLists } from '../changes/diffs/lists.ts'
import { isLog, looksGenerated } from '../changes/snapshots/generated.ts'
import type { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { sameState } from '../changes/snapshots/states.ts'
import { byFolder, shownPath } from '../changes/tracking/groups.ts'
import type { Trees } from '../changes/tracking/turn-changes.ts'
import { headOf } from '../git/repository.ts'
import type { StoredEdit } from '../store/edits.ts'
import type { Store } from '../store/store.ts'
import { UNCAPTURED } from './checked-files.ts'
import { noFindings } from './findings.ts'
import type { Findings } from './records.ts'
import { verdictOf, verdictOn } from './verdict.ts'

type Notice = Receipt['notes'][number]

export type Receipted = Pick<Turn, 'undo'> & { receipt: Receipt }

/** All that a receipt needs beyond what is stored. */
export interface Closing {
  trees: Trees
  failures: Map<string, string>
  outside: string[]
  git: { changes: RepositoryChange[]; failures: ReadonlyMap<string, string> } | null
  /** With their marks. Null if no check was due, or the turn ended first. */
  findings: Findings | null
}

const naming = (kind: Notice['kind'], lead: string, names: string[]): Notice[] =>
  names.length > 0 ? [{ kind, text: `${lead}: ${listOf(names, 8)}` }] : []
const sentences = (kind: Notice['kind'], texts: string[]): Notice[] => texts.map((text) => ({ kind, text }))

/** The last edit of each ignored file that is left changed, but for the new output of tools and for logs that are still there. */
function worthNaming(edits: StoredEdit[]): StoredEdit[] {
  return [...Map.groupBy(edits, ({ root, path }) => join(root, path)).values()].flatMap((ofFile) => {
    const [first, last] = [ofFile[0], ofFile.at(-1)]
    if (!first || !last || sameState(first.before, last.after)) return []
    const isUsual = first.before === 'absent' || (isLog(last.path) && last.after !== 'absent')
    return looksGenerated(last.path) && isUsual ? [] : last
  })
}

/** A receipt's part on the checks. `tree` is the project at the turn's end, and `captured` that no snapshot failed. */
function judged(findings: Findings | null, tree: string | null, captured: boolean, isLanding: boolean) {
  const gaps = [...(captured ? [] : [UNCAPTURED]), ...(findings ? [] : ['The turn ended before its checks.'])]
  const known = findings ?? { ...noFindings('thread'), tree }
  const then = { ...verdictOf({ ...known, problems: [...gaps, ...known.problems] }), snapshot: known.tree }
  const checks = then.checks.map((check) => ({ ...check, current: captured && tree === known.tree }))
  // A landing's verdict is on the merged files, which need not stay in the worktree.
  return { ...then, ...verdictOn(then, isLanding ? null : tree), checks }
}

export async function receiptFor(
  store: Store,
  lists: ChangeLists,
  snapshotRepositories: SnapshotRepositories,
  threadId: ThreadId,
  turnId: TurnId,
  closing: Closing,
): Promise<Receipted> {
  const { trees, failures, findings } = closing
  const { reversible = [], lasting = [] } = Object.groupBy(closing.git?.changes ?? [], (change) =>
    isReversible(change) ? 'reversible' : 'lasting',
  )
  const root = store.threads.rootById(threadId)
  store.edits.doubtShared(turnId)
  const all = store.edits.ofTurn(turnId)
  const edits = all.filter(({ incidental }) => !incidental)
  const ignored = worthNaming(all.filter(({ incidental }) => incidental))
  const unkept = edits.filter(({ before }) => before === 'uncaptured')
  const list = await lists.ofEdits(byFolder(snapshotRepositories, edits), root).catch((error: unknown) => {
    failures.set(root, messageOf(error))
    return null
  })
  const files = list?.files ?? []
  const listed = files.flatMap(({ path, renamedFrom }) => (renamedFrom ? [renamedFrom, path] : [path]))
  const shown = (some: StoredEdit[]): string[] => [...new Set(some.map((edit) => shownPath(root, edit)))]
  const changed = (list?.total === files.length ? listed : shown(edits)).toSorted()
  const tree = trees[root] ?? null
  const outcome: Pick<Receipt, 'verdict' | 'reason' | 'checks' | 'proof' | 'snapshot'> =
    findings || changed.length > 0 || failures.size > 0
      ? judged(findings, tree, failures.size === 0, store.turns.get(turnId).kind === 'landing')
      : { verdict: 'unchanged', reason: 'The turn changed no file.', checks: [], proof: null, snapshot: tree }
  const besides = [
    ...(ignored.length > 0 ? ['ignored files'] : []),
    ...(reversible.length + lasting.length > 0 ? ['git’s own state'] : []),
  ]

  const uncertain = files.filter(({ certain }) => !certain).map(({ path }) => path)
  const unsandboxed = store.items.unsandboxedIn(turnId).map((command) => `ran ${command.slice(0, 120)}`)
  const uncaptured = [
    ...[...(closing.git?.failures ?? [])].flatMap(([at, cause]) => (failures.has(at) ? [] : `In ${at}: ${cause}`)),
    ...[...failures].map(([folder, cause]) => `No snapshot of ${folder}, so its changes may be missing: ${cause}`),
  ]
  const receipt: Receipt = {
    ...outcome,
    ...(outcome.verdict === 'unchanged' && besides.length > 0 && { reason: `Only ${besides.join(' and ')} changed.` }),
    git: reversible,
    changed: changed.slice(0, limits.listedFiles),
    changedCount: list?.total ?? changed.length,
    added: list?.added ?? 0,
    removed: list?.removed ?? 0,
    notes: [
      ...sentences('checks', findings?.notes ?? []),
      ...naming('checks', 'Outside the project, so not compared', findings ? changed.filter(isAbsolute) : []),
      ...naming('uncertain', 'These changes may not be this turn’s', uncertain),
      ...naming('ignored', 'Ignored files that were deleted', shown(ignored.filter(({ after }) => after === 'absent'))),
      ...naming('ignored', 'Ignored files that changed', shown(ignored.filter(({ after }) => after !== 'absent'))),
      ...naming('unkept', 'No snapshot holds these, so an undo leaves them', shown(unkept)),
      ...naming('outside', 'Outside the sandbox', [...new Set([...unsandboxed, ...closing.outside])]),
      ...sentences('git', describeChanges(reversible)),
      ...sentences('commit', describeChanges(lasting)),
      ...sentences('snapshot', uncaptured),
    ],
  }
  return { receipt, undo: changed.length + ignored.length + reversible.length > 0 ? 'ready' : 'none' }
}

/** Records where the thread leaves HEAD, so that only a later move counts as a commit of the user's. */
export async function recordHead(store: Store, threadId: ThreadId): Promise<void> {
  const head = await headOf(store.threads.rootById(threadId))
  if (head?.revision) store.checkMemory.update(threadId, { head: head.revision })
}
