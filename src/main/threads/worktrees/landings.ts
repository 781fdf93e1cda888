import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { LandingPreview, LandMethod, Worktree } from '../../../shared/worktrees.ts'
import type { Permissions } from '../../access/permissions.ts'
import { commandLineOf } from '../../evidence/plan.ts'
import { checkProgramsOfPush } from '../../git/outside.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { Store } from '../../store/store.ts'
import { tryMerge } from '../../worktrees/catch-up.ts'
import { previewLanding } from '../../worktrees/preview.ts'
import { canPublish, publish } from '../../worktrees/publish.ts'
import { commitMessageFor } from '../commits/message.ts'
import type { Feed } from '../feed.ts'
import type { Threads } from '../threads.ts'
import { resolveRequest, landingChecks, type Merges } from './merges.ts'
import type { Worktrees } from './worktrees.ts'

const FIX_REQUEST =
  'The checks fail on your changes together with the newer ones, which are now merged into your files. Make them pass.'

function whyNotPublish(
  { target }: Worktree,
  carries: boolean,
  { remote, gh }: { remote: string | null; gh: boolean },
): string | null {
  if (!remote) return 'This repository has no remote.'
  if (!gh) return 'Install gh, GitHub’s command line, to open pull requests from here.'
  if (carries) return 'This thread’s commits hold work that you have not committed, which a push would publish.'
  return target ? null : 'This thread started on no branch, so a pull request has no base.'
}

interface LandingNeeds {
  store: Store
  feed: Feed
  permissions: Permissions
  sandbox: Sandbox
  threads: Threads
  worktrees: Worktrees
  merges: Merges
}

/** What the user does around a landing: the preview, handing a failure to the thread, and a pull request. */
export function createLandings({ store, feed, permissions, sandbox, threads, worktrees, merges }: LandingNeeds) {
  function failedItsChecks(threadId: ThreadId): boolean {
    const turn = store.turns.latest(threadId)
    return (
      turn?.kind === 'landing' &&
      turn.status === 'failed' &&
      Boolean(turn.receipt?.checks.some(({ state }) => state === 'failed'))
    )
  }

  async function preview(threadId: ThreadId, method: LandMethod): Promise<LandingPreview> {
    const { thread, worktree, checkout } = merges.placeOf(threadId)
    const [{ carries, spared, ...outlook }, means] = await Promise.all([
      previewLanding(checkout, worktree, method),
      canPublish(checkout),
    ])
    const { files, total, problem, paths } = await merges.changesOf(threadId, new Set(spared))
    const { checks, blocker } = await landingChecks(store, thread)
    return {
      ...outlook,
      blocker: outlook.blocker ?? blocker,
      ...(thread.state === 'running' && { blocker: 'The thread is still working. Wait for it, or stop it.' }),
      changes: { files, total, problem },
      checks: checks.map((check) => ({ command: commandLineOf(check), required: check.required })),
      message: commitMessageFor(store, thread, paths),
      publishBlocker: whyNotPublish(worktree, carries, means),
      failedChecks: failedItsChecks(threadId),
    }
  }

  async function handOver(threadId: ThreadId, method: LandMethod): Promise<void> {
    const { checkout, worktree } = merges.placeOf(threadId)
    const conflicts = await threads.alone(threadId, async () => {
      if (!failedItsChecks(threadId) && (await tryMerge(checkout, worktree, method)).conflicts.length === 0)
        throw new Refusal('There is no conflict any more. The work can be brought home as it is.')
      return merges.mergeIn(threadId, method)
    })
    await threads.start(threadId, {
      kind: 'message',
      text: conflicts.length > 0 ? resolveRequest(conflicts) : FIX_REQUEST,
    })
  }

  async function openPullRequest(threadId: ThreadId, message: string): Promise<string> {
    const { worktree, checkout } = merges.placeOf(threadId)
    const [top, { warrantHome }] = [checkout.project ?? checkout.root, sandbox]
    const writable = warrantHome.narrowerThanUser(permissions.writable())
    await checkProgramsOfPush(await sandbox.gitSettings.at(top), { top, warrantHome, writable })
    const [title = '', ...body] = message.split('\n')
    const { programs } = threads.runtime(threadId).commands
    return threads.alone(threadId, () =>
      worktrees
        .writing(threadId, 'catch-up', (writer) =>
          publish(checkout, worktree, { title, body: body.join('\n').trim() }, writer, programs),
        )
        .finally(() => worktrees.sync(threadId)),
    )
  }

  /**
   * After a turn or an undo, the user's repository gets the thread's commits. Work that came home is no longer all of
   * the thread's once that has changed more.
   */
  function follow(): void {
    function forget(threadId: ThreadId): void {
      const worktree = store.threads.find(threadId)?.worktree
      if (worktree?.landed) feed.updateThread(threadId, { worktree: { ...worktree, landed: null } })
    }
    feed.on('thread', (threadId, event) => {
      if (event.type !== 'turn/changed' || event.turn.status === 'running' || !store.threads.find(threadId)?.worktree)
        return
      // A landing has copied them itself.
      if (event.turn.undo !== 'gone' && event.turn.kind !== 'landing')
        threads.runtime(threadId).later(worktrees.sync(threadId))
      if (event.turn.kind !== 'work') return
      // After the other events of this commit, which still show the thread as it was.
      if (event.turn.undo === 'ready' || event.turn.undo === 'undone')
        Promise.resolve(threadId).then(forget).catch(console.error)
    })
  }

  return { preview, handOver, openPullRequest, follow }
}
