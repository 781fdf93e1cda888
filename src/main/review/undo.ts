import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import type { ChangeScope, Reversal, ReversalPreview } from '../../shared/review.ts'
import { listOf } from '../../shared/wording.ts'
import { refuseIfArchived } from '../threads/folder.ts'
import type { Services } from '../threads/services.ts'
import { saveTurn } from '../threads/settling.ts'
import { applyReversal } from '../changes/snapshots/restore.ts'
import { planReversal, type ReversalPlan } from '../changes/snapshots/reversal.ts'
import { byFolder, shownPath } from '../changes/tracking/groups.ts'
import { rootOf } from './changes.ts'
import { choose, scopeOf } from './undo-scope.ts'

const TOLD = {
  undo: 'The user undid a turn of yours. These files went back to how they were before it',
  rewind: 'The user undid your latest turns. These files went back to how they were before them',
  redo: 'The user redid what they had undone. These files have your changes again',
  revert: 'The user reverted changes to these files',
  restore: 'The user put back changes that they had reverted in these files',
}

/** Takes changes back. Each reversal is recorded as edits of its own, so that it can be reversed in turn. */
export class Undo {
  readonly #services: Services
  /** One at a time, or a double click would plan the same undo twice. */
  readonly #inTurn = pLimit(1)

  constructor(services: Services) {
    this.#services = services
  }

  async close(): Promise<void> {
    await this.#inTurn(() => {})
  }

  async #plan(reversal: Reversal, picked: string[], keeper: string | null) {
    const { threadId, turns, edits } = await scopeOf(this.#services, reversal)
    const root = rootOf(this.#services, threadId)
    const { chosen, uncertain } = choose(edits, picked, root)
    if (keeper) this.#services.store.edits.addKeeper(keeper, threadId)
    const plan = await planReversal(byFolder(this.#services.ledgers.shadows, chosen), keeper)
    return { threadId, root, turns, plan, uncertain }
  }

  async preview(reversal: Reversal, picked: string[]): Promise<ReversalPreview> {
    const { root, turns, plan, uncertain } = await this.#plan(reversal, picked, null)
    const groups = plan.groups.map(({ shadow, edits }) => ({
      shadow,
      edits: edits.map((edit) => ({ ...edit, certain: true })),
    }))
    const named = (files: ReversalPlan['kept']) => files.map((file) => ({ path: shownPath(root, file), why: file.why }))
    const notes = reversal.action === 'redo' ? [] : turns.flatMap(({ receipt }) => receipt?.notes ?? [])
    const warnings = notes.flatMap(({ kind, text }) => {
      if (kind === 'commit') return [`${text} An undo changes files only, and moves no branch.`]
      if (kind === 'outside') return [`${text}. What that did outside the granted folders is not taken back.`]
      return kind === 'snapshot' ? [text] : []
    })
    const { files } = await this.#services.lists.ofEdits(groups, root)
    return { files, conflicts: named(plan.conflicts), kept: named(plan.kept), uncertain, warnings }
  }

  /** Returns the files that were changed. `record` is stored together with the edits. */
  async #carryOut(
    plan: ReversalPlan,
    how: { threadId: ThreadId; keeper: string; turnId: TurnId | null; since: number; told: string },
    record = (): void => {},
  ): Promise<string[]> {
    const { store, feed, ledgers, approvals, permissions } = this.#services
    const { threadId, keeper, turnId, since, told } = how
    const root = rootOf(this.#services, threadId)
    const thread = store.threads.get(threadId)
    refuseIfArchived(thread)
    const isGranted = (folder: string): boolean => permissions.isGranted(folder) || permissions.canRead(thread, folder)
    // On the command line, naming the thread is the grant, as it is for exec.
    const revoked = approvals.attended && plan.groups.find(({ shadow }) => !isGranted(shadow.root))
    if (revoked) throw new Refusal(`${revoked.shadow.root} is not granted. Grant it again first.`)
    if (plan.conflicts.length > 0) {
      const conflicts = plan.conflicts.map((conflict) => `${shownPath(root, conflict)} (${conflict.why})`)
      throw new Refusal(`Nothing was changed, because of later edits to ${listOf(conflicts, 20)}.`)
    }
    const edits = plan.groups.flatMap(({ shadow, edits: group }) =>
      group.map((edit) => ({ ...edit, root: shadow.root })),
    )
    const files = plan.groups.map(({ shadow, edits: group }) => ({
      root: shadow.root,
      paths: group.map(({ path }) => path),
    }))
    await ledgers.asUser(files, () => applyReversal(plan, since))
    const changed = edits.map((edit) => shownPath(root, edit))
    store.transaction(() => {
      for (const edit of edits) store.edits.add({ ...edit, keeper, turnId, certain: true })
      if (changed.length > 0) store.news.add(threadId, `${told}: ${listOf(changed, 200)}.`)
      record()
      feed.thread(threadId, { type: 'changes/stirred' })
    })
    return changed
  }

  apply(reversal: Reversal, picked: string[]): Promise<string[]> {
    return this.#inTurn(async () => {
      const keeper = crypto.randomUUID()
      const { threadId, turns, plan } = await this.#plan(reversal, picked, keeper)
      const redo = reversal.action === 'redo'
      const since = turns[0]?.startedAt ?? Date.now()
      return this.#carryOut(plan, { threadId, keeper, turnId: null, since, told: TOLD[reversal.action] }, () => {
        for (const turn of turns) {
          this.#services.store.turns.setUndoneBy(turn.id, redo ? null : keeper)
          saveTurn(this.#services, threadId, { ...turn, undo: redo ? 'ready' : 'undone' })
        }
      })
    })
  }

  /** Returns the id that `restore` takes. */
  revert(threadId: ThreadId, scope: ChangeScope, fileId: string, hunk: number | null): Promise<string> {
    return this.#inTurn(async () => {
      const { store, lists } = this.#services
      const keeper = crypto.randomUUID()
      store.edits.addKeeper(keeper, threadId)
      const plan = await planReversal([await lists.toRevert(fileId, hunk, keeper)], keeper)
      const [kept] = plan.kept
      if (kept) throw new Refusal(`${kept.path} cannot be reverted: ${kept.why}`)
      if (plan.conflicts.length === 0 && plan.groups.every(({ edits }) => edits.length === 0))
        throw new Refusal('The file no longer has that change.')
      const turn = scope.kind === 'turn' ? store.turns.get(scope.turnId) : null
      await this.#carryOut(plan, {
        threadId,
        keeper,
        turnId: turn?.id ?? null,
        since: turn?.startedAt ?? Date.now(),
        told: TOLD.revert,
      })
      return keeper
    })
  }

  restore(threadId: ThreadId, revertId: string): Promise<void> {
    return this.#inTurn(async () => {
      const { store, ledgers } = this.#services
      const edits = store.edits.ofKeeper(revertId)
      if (edits.length === 0) throw new Refusal('That revert’s snapshots were cleared, so it cannot be put back.')
      const keeper = crypto.randomUUID()
      store.edits.addKeeper(keeper, threadId)
      const plan = await planReversal(byFolder(ledgers.shadows, edits), keeper)
      await this.#carryOut(plan, {
        threadId,
        keeper,
        turnId: edits[0]?.turnId ?? null,
        since: Date.now(),
        told: TOLD.restore,
      })
    })
  }
}
