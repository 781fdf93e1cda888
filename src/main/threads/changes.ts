import type { ThreadId } from '../../shared/ids.ts'
import type { ChangeList, ChangeScope } from '../../shared/review.ts'
import { notGranted } from '../access/path-check.ts'
import type { Permissions } from '../access/permissions.ts'
import type { ChangeLists } from '../changes/diffs/lists.ts'
import type { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { agentsEdits, byFolder } from '../changes/tracking/groups.ts'
import type { Store } from '../store/store.ts'
import type { Environment } from '../system/environment.ts'

/** Lists what a turn or a thread has changed, or all that is uncommitted in its folder. */
export function createThreadChanges(
  store: Store,
  permissions: Permissions,
  lists: ChangeLists,
  snapshotRepositories: SnapshotRepositories,
  environment: Environment,
) {
  /** Revoking a folder also ends Warrant's own looking at it. */
  function grantedRootOf(threadId: ThreadId): string {
    const root = store.threads.rootById(threadId)
    if (permissions.canRead(store.threads.get(threadId), root)) return root
    throw notGranted(root)
  }

  async function list(threadId: ThreadId, scope: ChangeScope): Promise<ChangeList> {
    if (scope.kind === 'uncommitted')
      return lists.uncommitted(snapshotRepositories.of(grantedRootOf(threadId)), environment)

    const turnId = scope.kind === 'turn' ? scope.turnId : null
    const edits = turnId ? store.edits.ofTurn(turnId) : store.edits.ofThread(threadId)
    const groups = byFolder(snapshotRepositories, agentsEdits(threadId, edits))
    const { files, total, problem } = await lists.ofEdits(groups, store.threads.rootById(threadId))
    const whose = turnId ? 'this turn' : 'earlier turns'
    const gaps = store.turns.between(threadId, turnId, turnId).flatMap(({ undo, receipt }) => {
      if (undo === 'gone') return [`The snapshots of ${whose} were cleared, so those changes cannot be shown.`]
      if (undo === 'inherited' && turnId) return ['What was changed before the fork shows in the original thread.']
      return receipt?.notes.filter(({ kind }) => kind === 'snapshot').map(({ text }) => text) ?? []
    })
    return { files, total, problem: [...new Set([...(problem ? [problem] : []), ...gaps])].join(' ') || null }
  }

  return { list, grantedRootOf }
}

export type ThreadChanges = ReturnType<typeof createThreadChanges>
