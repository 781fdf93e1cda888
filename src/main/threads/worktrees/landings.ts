import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Handlers } from '../../../shared/methods.ts'
import type { Worktree } from '../../../shared/worktrees.ts'
import { notGranted } from '../../access/path-check.ts'
import type { Permissions } from '../../access/permissions.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { commandLineOf } from '../../evidence/plan.ts'
import { checkProgramsOfPush } from '../../git/outside.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { Store } from '../../store/store.ts'
import { tryMerge } from '../../worktrees/catch-up.ts'
import { branchesOf } from '../../worktrees/create.ts'
import type { Writer } from '../../worktrees/outcome.ts'
import { previewLanding } from '../../worktrees/preview.ts'
import { canPublish, publish } from '../../worktrees/publish.ts'
import { commitMessageFor } from '../commits/commits.ts'
import type { Threads } from '../threads.ts'
import { resolveRequest, landingChecks, type Merges } from './merges.ts'
import type { Worktrees } from './worktrees.ts'

const FIX_REQUEST =
  'The checks fail on your changes together with the newer ones, which are now merged into your files. Make them pass.'

function whyNotPublish({ target }: Worktree, carries: boolean, means: { remote: string | null; gh: boolean }) {
  if (!means.remote) return 'This repository has no remote.'
  if (!means.gh) return 'Install gh, GitHub’s command line, to open pull requests from here.'
  if (carries) return 'This thread’s commits hold work that you have not committed, which a push would publish.'
  return target ? null : 'This thread started on no branch, so a pull request has no base.'
}

/** Worktrees, and what the user does around a landing. The landing itself is a turn. */
export function landingHandlers(
  store: Store,
  warrantHome: WarrantHome,
  permissions: Permissions,
  sandbox: Sandbox,
  threads: Threads,
  worktrees: Worktrees,
  merges: Merges,
) {
  function failedItsChecks(threadId: ThreadId): boolean {
    const turn = store.turns.latest(threadId)
    if (turn?.kind !== 'landing' || turn.status !== 'failed') return false
    return turn.receipt?.checks.some(({ state }) => state === 'failed') ?? false
  }

  return {
    'project/branches'({ projectId }) {
      const { path } = store.projects.get(projectId)
      if (!permissions.isGranted(path)) throw notGranted(path)
      return branchesOf({ root: path, env: sandbox.environment })
    },
    'project/setWorktreeSetup': ({ projectId, setup }) =>
      void store.projects.save(store.projects.get(projectId).path, { worktreeSetup: setup }),

    async 'landing/preview'({ threadId, method }) {
      const { thread, worktree, checkout } = merges.placeOf(threadId)
      const looks = [previewLanding(checkout, worktree, method), canPublish(checkout)] as const
      const [{ carries, spared, ...outlook }, means] = await Promise.all(looks)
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
    },

    'landing/start': ({ threadId, ...order }) => threads.start(threadId, { kind: 'landing', ...order }).then(() => {}),

    async 'landing/handOver'({ threadId, method }) {
      const { checkout, worktree } = merges.placeOf(threadId)
      const conflicts = await threads.alone(threadId, async () => {
        if (!failedItsChecks(threadId) && (await tryMerge(checkout, worktree, method)).conflicts.length === 0)
          throw new Refusal('There is no conflict any more. The work can be brought home as it is.')
        return merges.mergeIn(threadId, method)
      })
      const text = conflicts.length > 0 ? resolveRequest(conflicts) : FIX_REQUEST
      await threads.start(threadId, { kind: 'message', text })
    },

    async 'landing/publish'({ threadId, message }) {
      const { worktree, checkout } = merges.placeOf(threadId)
      const top = checkout.project ?? checkout.root
      const writable = warrantHome.narrowerThanUser(permissions.writable())
      await checkProgramsOfPush(await sandbox.gitSettings.at(top), { top, warrantHome, writable })
      const [title = '', ...body] = message.split('\n')
      const { programs } = threads.runtime(threadId).commands
      const push = (writer: Writer) =>
        publish(checkout, worktree, { title, body: body.join('\n').trim() }, writer, programs)
      return threads.alone(threadId, () =>
        worktrees.writing(threadId, 'catch-up', push).finally(() => worktrees.sync(threadId)),
      )
    },
  } satisfies Partial<Handlers>
}
