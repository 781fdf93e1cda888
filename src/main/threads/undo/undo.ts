import { resolve } from 'node:path'
import pLimit from 'p-limit'
import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId, TurnId } from '../../../shared/ids.ts'
import { describeChanges, type RepositoryStep } from '../../../shared/repositories.ts'
import type { ChangeScope, Reversal, ReversalPreview, UndoChoice } from '../../../shared/review.ts'
import { listOf } from '../../../shared/wording.ts'
import type { Permissions } from '../../access/permissions.ts'
import type { ChangeLists } from '../../changes/diffs/lists.ts'
import { reverseChanges } from '../../changes/repositories/reverse.ts'
import { writeReversal } from '../../changes/snapshots/restore.ts'
import { planReversal, type ReversalPlan } from '../../changes/snapshots/reversal.ts'
import type { ChangeTrackers } from '../../changes/tracking/change-trackers.ts'
import { byFolder, shownPath } from '../../changes/tracking/groups.ts'
import type { Journals } from '../../journal/journals.ts'
import type { StoredEdit } from '../../store/edits.ts'
import type { Store } from '../../store/store.ts'
import type { Feed } from '../feed.ts'
import { refuseIfArchived } from '../folder.ts'
import type { Receipts } from '../receipts.ts'
import { chooseInGit, previewInGit } from './git.ts'
import { conflictsIn, keptIn, warningsOf } from './preview.ts'
import { choose, scopeOf } from './scope.ts'

const TOLD = {
  undo: 'The user undid a turn of yours. These files went back to how they were before it',
  rewind: 'The user undid your latest turns. These files went back to how they were before them',
  redo: 'The user redid what they had undone. These files have your changes again',
  revert: 'The user reverted changes to these files',
  restore: 'The user put back changes that they had reverted in these files',
}

interface Needs {
  store: Store
  feed: Feed
  permissions: Permissions
  trackers: ChangeTrackers
  lists: ChangeLists
  journals: Journals
  receipts: Receipts
  attended: boolean
}

/** Takes changes back. Each reversal is recorded as edits of its own, so that it can be reversed in turn. */
export class Undo {
  readonly #needs: Needs
  /** One at a time, or a double click would plan the same undo twice. */
  readonly #inTurn = pLimit(1)

  constructor(needs: Needs) {
    this.#needs = needs
  }

  async close(): Promise<void> {
    await this.#inTurn(() => {})
  }

  async #plan(reversal: Reversal, choice: UndoChoice, owner: string | null) {
    const { threadId, turns, edits, git } = await scopeOf(this.#needs.store, this.#needs.receipts, reversal)
    const root = this.#needs.store.threads.rootById(threadId)
    const { chosen, certain, uncertain } = choose(edits, choice, root)
    if (owner) this.#needs.store.edits.addOwner(owner, threadId)
    const replace = new Set(choice.replaced.map((path) => resolve(root, path)))
    const plan = await planReversal(byFolder(this.#needs.trackers.snapshotRepositories, chosen), owner, replace)
    const direction = reversal.action === 'redo' ? 'redo' : 'undo'
    const snapshots = this.#needs.trackers.snapshotRepositories.of(root)
    const steps = await previewInGit(snapshots, git, choice, direction)
    const reverseGit = () => reverseChanges(snapshots, chooseInGit(git, choice), { direction, preview: false })
    return { threadId, root, turns, plan, chosen, certain, uncertain, steps, reverseGit }
  }

  async preview(reversal: Reversal, choice: UndoChoice): Promise<ReversalPreview> {
    const { root, turns, plan, chosen, certain, uncertain, steps } = await this.#plan(reversal, choice, null)
    const groups = plan.groups.map(({ snapshots, edits }) => ({
      snapshots,
      edits: edits.map((edit) => ({ ...edit, certain: true })),
    }))
    const { files } = await this.#needs.lists.ofEdits(groups, root)
    return {
      files,
      certain,
      uncertain,
      conflicts: conflictsIn(plan, chosen, root),
      kept: keptIn(plan, root),
      git: steps,
      warnings: warningsOf(reversal, turns, plan, root),
    }
  }

  /** Throws unless the plan may be carried out. */
  #check(plan: ReversalPlan, threadId: ThreadId, chosen: StoredEdit[], inGit = false): void {
    const { store, attended, permissions } = this.#needs
    const thread = store.threads.get(threadId)
    refuseIfArchived(thread)
    const isGranted = (folder: string): boolean => permissions.isGranted(folder) || permissions.canRead(thread, folder)
    // On the command line, naming the thread is the grant, as it is for exec.
    const root = this.#needs.store.threads.rootById(threadId)
    const folders = [...plan.groups.map(({ snapshots }) => snapshots.root), ...(inGit ? [root] : [])]
    const revoked = attended && folders.find((folder) => !isGranted(folder))
    if (revoked) throw new Refusal(`${revoked} is not granted. Grant it again first.`)
    const conflicts = conflictsIn(plan, chosen, root)
      .filter(({ blocks }) => blocks)
      .map(({ path }) => path)
    if (conflicts.length > 0)
      throw new Refusal(`Nothing was changed, because of later edits to ${listOf(conflicts, 20)}.`)
  }

  /** Returns the files that were changed. Git follows the files, and `record` is stored together with the edits. */
  async #write(
    plan: ReversalPlan,
    how: { kind: keyof typeof TOLD; threadId: ThreadId; owner: string; turnId: TurnId | null; since: number },
    { reverseGit, record }: { reverseGit?: () => Promise<RepositoryStep[]>; record?: () => void } = {},
  ): Promise<string[]> {
    const { store, feed, trackers, journals } = this.#needs
    const { kind, threadId, owner, turnId, since } = how
    const root = this.#needs.store.threads.rootById(threadId)
    const edits = plan.groups.flatMap(({ snapshots, edits: group }) =>
      group.map((edit) => ({ ...edit, root: snapshots.root })),
    )
    const files = plan.groups.map(({ snapshots, edits: group }) => ({
      root: snapshots.root,
      paths: group.map(({ path }) => path),
    }))
    const changed = edits.map((edit) => shownPath(root, edit))
    const save = (steps: RepositoryStep[]): void =>
      store.transaction(() => {
        for (const edit of edits) store.edits.add({ ...edit, owner, turnId, certain: true })
        if (changed.length > 0) store.pendingNotices.add(threadId, `${TOLD[kind]}: ${listOf(changed, 200)}.`)
        const restored = steps.flatMap(({ change, outcome }) => (outcome.kind === 'left' ? [] : change))
        if (restored.length > 0) {
          store.edits.setRestored(owner, restored)
          const verb = kind === 'redo' ? 'redid' : 'undid'
          store.pendingNotices.add(threadId, `The user ${verb} this in git: ${describeChanges(restored).join('. ')}.`)
        }
        record?.()
        feed.thread(threadId, { type: 'changes/outdated' })
      })
    await journals.use({ kind, threadId }, (journal) =>
      trackers.asUser(files, () =>
        journal.whole(async () => {
          await writeReversal(plan.groups, since, journal)
          const steps = (await reverseGit?.()) ?? []
          await journal.decide(owner, () => save(steps))
        }),
      ),
    )
    return changed
  }

  /** One that changes nothing, as on another branch, is not used up. */
  apply(reversal: Reversal, choice: UndoChoice): Promise<string[]> {
    return this.#inTurn(async () => {
      const owner = crypto.randomUUID()
      const { threadId, turns, plan, chosen, steps, reverseGit } = await this.#plan(reversal, choice, owner)
      const inGit = steps.some(({ outcome }) => outcome.kind !== 'left')
      this.#check(plan, threadId, chosen, inGit)
      if (plan.groups.length === 0 && !inGit) return []
      const redo = reversal.action === 'redo'
      const since = turns[0]?.startedAt ?? Date.now()
      const record = (): void => {
        for (const turn of turns) {
          this.#needs.store.turns.setUndoneBy(turn.id, redo ? null : owner)
          this.#needs.feed.saveTurn(threadId, { ...turn, undo: redo ? 'ready' : 'undone' })
        }
      }
      return this.#write(plan, { kind: reversal.action, threadId, owner, turnId: null, since }, { reverseGit, record })
    })
  }

  /** Returns the id that `restore` takes. */
  revert(threadId: ThreadId, scope: ChangeScope, fileId: string, hunk: number | null): Promise<string> {
    return this.#inTurn(async () => {
      const { store, lists } = this.#needs
      const owner = crypto.randomUUID()
      store.edits.addOwner(owner, threadId)
      const plan = await planReversal([await lists.toRevert(fileId, hunk, owner)], owner)
      const [kept] = plan.kept
      if (kept) throw new Refusal(`${kept.path} cannot be reverted: ${kept.why}`)
      if (plan.conflicts.length === 0 && plan.groups.every(({ edits }) => edits.length === 0))
        throw new Refusal('The file no longer has that change.')
      const turn = scope.kind === 'turn' ? store.turns.get(scope.turnId) : null
      this.#check(plan, threadId, [])
      await this.#write(plan, {
        kind: 'revert',
        threadId,
        owner,
        turnId: turn?.id ?? null,
        since: turn?.startedAt ?? Date.now(),
      })
      return owner
    })
  }

  restore(threadId: ThreadId, revertId: string): Promise<void> {
    return this.#inTurn(async () => {
      const { store, trackers } = this.#needs
      const edits = store.edits.ofOwner(revertId)
      if (edits.length === 0) throw new Refusal('That revert’s snapshots were cleared, so it cannot be put back.')
      const owner = crypto.randomUUID()
      store.edits.addOwner(owner, threadId)
      const plan = await planReversal(byFolder(trackers.snapshotRepositories, edits), owner)
      this.#check(plan, threadId, [])
      await this.#write(plan, {
        kind: 'restore',
        threadId,
        owner,
        turnId: edits[0]?.turnId ?? null,
        since: Date.now(),
      })
    })
  }
}
