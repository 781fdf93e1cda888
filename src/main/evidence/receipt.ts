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
import type { Findings } from './records.ts'
import { judged } from './verdict.ts'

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

const notice = (kind: Notice['kind'], lead: string, names: string[]): Notice[] =>
  names.length > 0 ? [{ kind, text: `${lead}: ${listOf(names, 8)}` }] : []

/** The last edit of each ignored file that is left changed, but for the new output of tools and for logs that are still there. */
function worthNaming(edits: StoredEdit[]): StoredEdit[] {
  return [...Map.groupBy(edits, ({ root, path }) => join(root, path)).values()].flatMap((ofFile) => {
    const [first, last] = [ofFile[0], ofFile.at(-1)]
    if (!first || !last || sameState(first.before, last.after)) return []
    return looksGenerated(last.path) && (first.before === 'absent' || (isLog(last.path) && last.after !== 'absent'))
      ? []
      : last
  })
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
  const thread = store.threads.get(threadId)
  const root = store.threads.rootOf(thread)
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
  const changed =
    list && list.total === files.length
      ? listed.toSorted()
      : [...new Set(edits.map((edit) => shownPath(root, edit)))].toSorted()
  const shown = (some: StoredEdit[]): string[] => some.map((edit) => shownPath(root, edit))
  const unsandboxed = store.items.unsandboxedIn(turnId).map((command) => `ran ${command.slice(0, 120)}`)

  const besides = [
    ...(ignored.length > 0 ? ['ignored files'] : []),
    ...(reversible.length + lasting.length > 0 ? ['git’s own state'] : []),
  ]

  const outcome = judged(findings, {
    tree: trees[root] ?? null,
    changed: changed.length > 0,
    captured: failures.size === 0,
    isLanding: store.turns.get(turnId).kind === 'landing',
  })
  const receipt: Receipt = {
    ...outcome,
    ...(outcome.verdict === 'unchanged' && besides.length > 0 && { reason: `Only ${besides.join(' and ')} changed.` }),
    git: reversible,
    changed: changed.slice(0, limits.listedFiles),
    changedCount: list?.total ?? changed.length,
    added: list?.added ?? 0,
    removed: list?.removed ?? 0,
    notes: [
      ...(findings?.notes ?? []).map((text): Notice => ({ kind: 'checks', text })),
      ...notice(
        'checks',
        'Outside the project, so not compared',
        findings ? changed.filter((name) => isAbsolute(name)) : [],
      ),
      ...notice(
        'uncertain',
        'These changes may not be this turn’s',
        files.filter(({ certain }) => !certain).map(({ path }) => path),
      ),
      ...notice('ignored', 'Ignored files that were deleted', shown(ignored.filter(({ after }) => after === 'absent'))),
      ...notice('ignored', 'Ignored files that changed', shown(ignored.filter(({ after }) => after !== 'absent'))),
      ...notice('unkept', 'No snapshot holds these, so an undo leaves them', [...new Set(shown(unkept))]),
      ...notice('outside', 'Outside the sandbox', [...new Set([...unsandboxed, ...closing.outside])]),
      ...describeChanges(reversible).map((text): Notice => ({ kind: 'git', text })),
      ...describeChanges(lasting).map((text): Notice => ({ kind: 'commit', text })),
      ...[...(closing.git?.failures ?? [])]
        .filter(([folder]) => !failures.has(folder))
        .map(([folder, cause]): Notice => ({ kind: 'snapshot', text: `In ${folder}: ${cause}` })),
      ...[...failures].map(([folder, cause]): Notice => ({
        kind: 'snapshot',
        text: `No snapshot of ${folder}, so its changes may be missing: ${cause}`,
      })),
    ],
  }
  return { receipt, undo: changed.length + ignored.length + reversible.length > 0 ? 'ready' : 'none' }
}

/** Records where the thread leaves HEAD, so that only a later move counts as a commit of the user's. */
export async function recordHead(store: Store, threadId: ThreadId): Promise<void> {
  const head = await headOf(store.threads.rootById(threadId))
  if (head?.revision) store.checkMemory.update(threadId, { head: head.revision })
}
