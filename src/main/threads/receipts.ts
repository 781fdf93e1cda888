import { messageOf } from '../../shared/errors.ts'
import type { Receipt } from '../../shared/evidence.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Turn } from '../../shared/threads.ts'
import { listOf } from '../../shared/wording.ts'
import { headOf } from '../workspace/changes/repository.ts'
import { definesChecks, isTestFile } from '../workspace/checks/paths.ts'
import { byFolder, relativeTo, shownPath } from '../workspace/tracking/groups.ts'
import type { Trees, TurnChanges } from '../workspace/tracking/turn-changes.ts'
import { isCurrent, judge, latestOf } from '../workspace/tracking/verdict.ts'
import { checksOf } from './required-checks.ts'
import type { Services } from './services.ts'

type Note = Receipt['notes'][number]

type Receipted = Pick<Turn, 'undo'> & { receipt: Receipt }

/** All that a receipt needs beyond what is stored. */
export interface Closing {
  trees: Trees
  failures: Map<string, string>
  outside: string[]
  commit: string | null
}

const note = (kind: Note['kind'], lead: string, names: string[]): Note[] =>
  names.length > 0 ? [{ kind, text: `${lead}: ${listOf(names, 8)}` }] : []

export async function receiptFor(
  { store, ledgers, lists }: Services,
  threadId: ThreadId,
  turnId: TurnId,
  closing: Closing,
): Promise<Receipted> {
  const { trees, failures, commit } = closing
  const thread = store.threads.get(threadId)
  const required = checksOf(store, thread).commands
  const root = store.threads.rootOf(thread)
  store.edits.doubtShared(turnId)
  const edits = store.edits.ofTurn(turnId)
  const list = await lists.ofEdits(byFolder(ledgers.shadows, edits), root).catch((error: unknown) => {
    failures.set(root, messageOf(error))
    return null
  })
  const files = list?.files ?? []
  const listed = files.flatMap(({ path, renamedFrom }) => (renamedFrom ? [renamedFrom, path] : [path]))
  const changed =
    list && list.total === files.length
      ? listed.toSorted()
      : [...new Set(edits.map((edit) => shownPath(root, edit)))].toSorted()
  const runs = store.runs.of(turnId)
  const unsandboxed = store.items.unsandboxedIn(turnId).map((command) => `ran ${command.slice(0, 120)}`)

  const receipt: Receipt = {
    ...judge({
      runs,
      trees,
      required,
      changed: changed.length > 0 || store.turns.get(turnId).kind !== 'work',
      captured: failures.size === 0,
    }),
    snapshot: trees[root] ?? null,
    changed: changed.slice(0, limits.listedFiles),
    changedCount: list?.total ?? changed.length,
    added: list?.added ?? 0,
    removed: list?.removed ?? 0,
    checks: latestOf(runs).map((run) => ({
      itemId: run.itemId,
      command: run.command,
      folder: relativeTo(root, run.cwd),
      exitCode: run.exitCode,
      current: failures.size === 0 && isCurrent(run, trees),
      required: run.checks.some(({ configured }) => configured !== null),
    })),
    notes: [
      ...note('tests', 'Tests were changed', changed.filter(isTestFile)),
      ...note('definitions', 'What defines the checks was changed', changed.filter(definesChecks)),
      ...note(
        'uncertain',
        'These changes may not be this turn’s',
        files.filter(({ certain }) => !certain).map(({ path }) => path),
      ),
      ...note('outside', 'Outside the sandbox', [...new Set([...unsandboxed, ...closing.outside])]),
      ...note(
        'masked',
        'Only part of these counted, since the exit code is not every check’s',
        runs.filter(({ partial }) => partial).map(({ command }) => command),
      ),
      ...(commit ? [{ kind: 'commit', text: commit } satisfies Note] : []),
      ...[...failures].map(([folder, cause]): Note => ({
        kind: 'snapshot',
        text: `No snapshot of ${folder}, so its changes may be missing: ${cause}`,
      })),
    ],
  }
  return { receipt, undo: changed.length > 0 ? 'ready' : 'none' }
}

async function receiptOn(
  services: Services,
  threadId: ThreadId,
  changes: TurnChanges,
  trees: Trees,
): Promise<Receipted> {
  const [before, after] = changes.headBefore ? await Promise.all([changes.headBefore, headOf(changes.projectRoot)]) : []
  const moved = after?.revision && after.revision !== before?.revision
  const commit = moved ? `${after.branch ?? 'HEAD'} moved to ${after.revision?.slice(0, 10)} during the turn.` : null
  return receiptFor(services, threadId, changes.keeper, {
    trees,
    failures: changes.failures,
    outside: [...changes.outside],
    commit,
  })
}

export async function receiptSoFar(services: Services, threadId: ThreadId, changes: TurnChanges): Promise<Receipted> {
  return receiptOn(services, threadId, changes, await changes.trees())
}

export async function finalReceipt(
  services: Services,
  threadId: ThreadId,
  changes: TurnChanges,
  closed: Promise<Trees>,
): Promise<Receipted> {
  // A turn that only talked need not wait for the folder's first snapshot.
  if (changes.headBefore || changes.hasBackground()) return receiptOn(services, threadId, changes, await closed)
  return receiptFor(services, threadId, changes.keeper, {
    trees: {},
    failures: new Map(),
    outside: [...changes.outside],
    commit: null,
  })
}
