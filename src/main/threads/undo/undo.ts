import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import pLimit from 'p-limit'
import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId, TurnId } from '../../../shared/ids.ts'
import type { Params } from '../../../shared/methods.ts'
import { describeChanges, type RepositoryStep } from '../../../shared/repositories.ts'
import type { ReversalPreview, Reversal, UndoChoice } from '../../../shared/review.ts'
import type { Thread } from '../../../shared/threads.ts'
import { listOf } from '../../../shared/wording.ts'
import type { Permissions } from '../../access/permissions.ts'
import type { ChangeLists } from '../../changes/diffs/lists.ts'
import { reverseChanges } from '../../changes/repositories/reverse.ts'
import { writeReversal } from '../../changes/snapshots/restore.ts'
import { planReversal, type ReversalPlan } from '../../changes/snapshots/reversal.ts'
import { type Edit, blobsOf } from '../../changes/snapshots/states.ts'
import type { ChangeTrackers } from '../../changes/tracking/change-trackers.ts'
import { byFolder, shownPath } from '../../changes/tracking/groups.ts'
import type { Journals } from '../../journal/journals.ts'
import type { StoredEdit } from '../../store/edits.ts'
import type { Store } from '../../store/store.ts'
import type { Receipts } from '../receipts.ts'
import { refuseIfArchived } from '../turn-input.ts'
import { warningsOf, conflictsIn, previewInGit } from './preview.ts'
import { scopeOf, chooseInGit, choose, type UndoScope } from './scope.ts'

const TOLD = {
  undo: 'The user undid a turn of yours. These files went back to how they were before it',
  rewind: 'The user undid your latest turns. These files went back to how they were before them',
  redo: 'The user redid what they had undone. These files have your changes again',
  revert: 'The user reverted changes to these files',
  restore: 'The user put back changes that they had reverted in these files',
}

/** A reversal that is about to be written. */
interface Writing {
  kind: keyof typeof TOLD
  threadId: ThreadId
  owner: string
  /** The turn whose changes it counts among. */
  turnId: TurnId | null
  /** When what it takes back was made. */
  since?: number | undefined
  /** Git follows the files. */
  reverseGit?: () => Promise<RepositoryStep[]>
  /** Is stored together with the edits. */
  record?: () => void
}

export const blobsIn = (edits: Edit[]): string[] => [
  ...new Set(blobsOf(edits.flatMap(({ before, after }) => [before, after]))),
]

const asCertain = (edit: Edit) => ({ ...edit, certain: true })

const editsOf = ({ groups }: ReversalPlan) =>
  groups.flatMap(({ snapshots, edits }) => edits.map((edit) => ({ ...asCertain(edit), root: snapshots.root })))

const toReplace = ({ replaced }: UndoChoice, root: string) => new Set(replaced.map((path) => resolve(root, path)))

function refuseConflicts(plan: ReversalPlan, chosen: StoredEdit[], root: string, lead: string): void {
  const blocking = conflictsIn(plan, chosen, root).flatMap(({ path, blocks }) => (blocks ? path : []))
  if (blocking.length > 0) throw new Refusal(`${lead}, because of later edits to ${listOf(blocking, 20)}.`)
}

/** Takes changes back. Each reversal is recorded as edits of its own, so that it can be reversed in turn. */
export function createUndo(
  store: Store,
  permissions: Permissions,
  trackers: ChangeTrackers,
  lists: ChangeLists,
  journals: Journals,
  receipts: Receipts,
  attended: boolean,
) {
  const { snapshotRepositories } = trackers
  /** One at a time, or a double click would plan the same undo twice. */
  const oneAtATime = pLimit(1)

  function newOwner(threadId: ThreadId): string {
    const owner = crypto.randomUUID()
    store.edits.addOwner(owner, threadId)
    return owner
  }

  async function planFor(scope: UndoScope, choice: UndoChoice, owner: string | null) {
    const { root, edits, git, direction } = scope
    const chosen = choose(edits, choice, root)
    const plan = await planReversal(byFolder(snapshotRepositories, chosen.edits), owner, toReplace(choice, root))
    return { chosen, plan, steps: await previewInGit(snapshotRepositories.of(root), git, choice, direction) }
  }

  async function preview(reversal: Reversal, choice: UndoChoice): Promise<ReversalPreview> {
    const scope = await scopeOf(store, receipts, reversal)
    const { root, turns, direction } = scope
    const { chosen, plan, steps } = await planFor(scope, choice, null)
    const groups = plan.groups.map(({ snapshots, edits }) => ({ snapshots, edits: edits.map(asCertain) }))
    const { files } = await lists.ofEdits(groups, root)
    return {
      files,
      certain: chosen.certain,
      uncertain: chosen.uncertain,
      conflicts: conflictsIn(plan, chosen.edits, root),
      kept: plan.kept.map((file) => ({ path: shownPath(root, file), why: file.why })),
      git: steps,
      warnings: warningsOf(direction === 'redo' ? [] : turns, plan, root),
    }
  }

  /** Throws unless the plan may be carried out. */
  function check(plan: ReversalPlan, threadId: ThreadId, chosen: StoredEdit[] = [], inGit = false): void {
    const thread = store.threads.get(threadId)
    // The command line cannot restore a thread, and an ephemeral run's changes are kept in an archived one.
    if (attended || thread.worktree) refuseIfArchived(thread)
    const root = store.threads.rootOf(thread)
    const folders = [...plan.groups.map(({ snapshots }) => snapshots.root), ...(inGit ? [root] : [])]
    const isGranted = (folder: string): boolean => permissions.isGranted(folder) || permissions.canRead(thread, folder)
    // On the command line, naming the thread is the grant, as it is for exec.
    const revoked = attended && folders.find((folder) => !isGranted(folder))
    if (revoked) throw new Refusal(`${revoked} is not granted. Grant it again first.`)
    refuseConflicts(plan, chosen, root, 'Nothing was changed')
  }

  async function write(plan: ReversalPlan, writing: Writing): Promise<void> {
    const { kind, threadId, owner, turnId, since = Date.now(), reverseGit, record } = writing
    const root = store.threads.rootById(threadId)
    const changed = editsOf(plan).map((edit) => shownPath(root, edit))
    const tell = (text: string): void => store.pendingNotices.add(threadId, text)

    function save(steps: RepositoryStep[]): void {
      for (const edit of editsOf(plan)) store.edits.add({ ...edit, owner, turnId })
      if (changed.length > 0) tell(`${TOLD[kind]}: ${listOf(changed, 200)}.`)
      const restored = steps.flatMap(({ change, outcome }) => (outcome.kind === 'left' ? [] : change))
      if (restored.length > 0) {
        store.edits.setRestored(owner, restored)
        tell(`The user ${kind === 'redo' ? 'redid' : 'undid'} this in git: ${describeChanges(restored).join('. ')}.`)
      }
      record?.()
      store.feed.thread(threadId, { type: 'changes/outdated' })
    }

    const pathsOf = (edits: Edit[]): string[] => edits.map(({ path }) => path)
    const files = plan.groups.map(({ snapshots, edits }) => ({ root: snapshots.root, paths: pathsOf(edits) }))
    await journals.use({ kind, threadId }, (journal) =>
      trackers.asUser(files, () =>
        journal.whole(async () => {
          await writeReversal(plan.groups, since, journal)
          const steps = (await reverseGit?.()) ?? []
          await journal.decide(owner, () => store.transaction(() => save(steps)))
        }),
      ),
    )
  }

  /** One that changes nothing, as on another branch, is not used up. */
  async function apply(reversal: Reversal, choice: UndoChoice): Promise<void> {
    const scope = await scopeOf(store, receipts, reversal)
    const { threadId, root, turns, git, direction } = scope
    const owner = newOwner(threadId)
    const { chosen, plan, steps } = await planFor(scope, choice, owner)
    const inGit = steps.some(({ outcome }) => outcome.kind !== 'left')
    check(plan, threadId, chosen.edits, inGit)
    if (plan.groups.length === 0 && !inGit) return
    await write(plan, {
      ...{ kind: reversal.action, threadId, owner, turnId: null, since: turns[0]?.startedAt },
      reverseGit: () =>
        reverseChanges(snapshotRepositories.of(root), chooseInGit(git, choice), { direction, preview: false }),
      record() {
        for (const turn of turns) {
          store.turns.setUndoneBy(turn.id, direction === 'redo' ? null : owner)
          store.turns.save(threadId, { ...turn, undo: direction === 'redo' ? 'ready' : 'undone' })
        }
      },
    })
  }

  /** Returns the id that `restore` takes. */
  async function revert({ threadId, scope, fileId, hunk }: Params<'changes/revert'>): Promise<string> {
    const owner = newOwner(threadId)
    const plan = await planReversal([await lists.toRevert(fileId, hunk, owner)], owner)
    const [kept] = plan.kept
    if (kept) throw new Refusal(`${kept.path} cannot be reverted: ${kept.why}`)
    if (plan.conflicts.length + editsOf(plan).length === 0) throw new Refusal('The file no longer has that change.')
    const turn = scope.kind === 'turn' ? store.turns.get(scope.turnId) : null
    check(plan, threadId)
    await write(plan, { kind: 'revert', threadId, owner, turnId: turn?.id ?? null, since: turn?.startedAt })
    return owner
  }

  async function restore({ threadId, revertId }: Params<'changes/restore'>): Promise<void> {
    const edits = store.edits.ofOwner(revertId)
    if (edits.length === 0) throw new Refusal('That revert’s snapshots were cleared, so it cannot be put back.')
    const owner = newOwner(threadId)
    const plan = await planReversal(byFolder(snapshotRepositories, edits), owner)
    check(plan, threadId)
    await write(plan, { kind: 'restore', threadId, owner, turnId: edits[0]?.turnId ?? null })
  }

  /** Takes the original's turns from `turnId` on back in a fork's own worktree. Returns what that changed. */
  async function rewindInFork(fork: Thread, turnId: TurnId, choice: UndoChoice) {
    const root = store.threads.rootOf(fork)
    const snapshots = snapshotRepositories.of(root)
    const { root: from, turns, edits } = await scopeOf(store, receipts, { action: 'rewind', turnId })
    // An ignored file did not come along, so there is nothing of it to take back.
    const isCopied = ({ path }: Edit) => existsSync(join(snapshots.root, path)) || !existsSync(join(from, path))
    const own = choose(edits, choice, from).edits.filter((edit) => edit.root === from && isCopied(edit))
    const chosen = own.map((edit) => ({ ...edit, root: snapshots.root }))
    await snapshots.takeOver(snapshotRepositories.of(from), blobsIn(chosen), fork.id)
    const plan = await planReversal([{ snapshots, edits: chosen }], fork.id, toReplace(choice, snapshots.root))
    refuseConflicts(plan, chosen, snapshots.root, 'Nothing was forked')
    await journals.use({ kind: 'rewind', threadId: fork.id }, (journal) =>
      journal.whole(() => writeReversal(plan.groups, turns[0]?.startedAt ?? Date.now(), journal)),
    )
    return editsOf(plan).map((edit) => ({ ...edit, root }))
  }

  return {
    preview,
    rewindInFork,
    apply: (reversal: Reversal, choice: UndoChoice) => oneAtATime(apply, reversal, choice),
    revert: (params: Params<'changes/revert'>) => oneAtATime(revert, params),
    restore: (params: Params<'changes/restore'>) => oneAtATime(restore, params),
    close: () => oneAtATime(() => {}),
  }
}

export type Undo = ReturnType<typeof createUndo>
