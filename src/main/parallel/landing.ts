import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import type { LandingPreview, LandMethod, Worktree } from '../../shared/worktrees.ts'
import { COMPLETED } from '../agent/agent.ts'
import { checksOf } from '../threads/receipts.ts'
import type { Threads } from '../threads/threads.ts'
import type { Job } from '../threads/turn.ts'
import type { Services } from '../threads/workbench.ts'
import { writableSiteOf } from '../threads/worktrees.ts'
import { draftMessage } from '../workspace/changes/draft.ts'
import { some } from '../workspace/tracking/groups.ts'
import { catchUp, land, ownChanges, previewLanding } from '../workspace/worktrees/landing.ts'
import { saveWork } from '../workspace/worktrees/lifecycle.ts'
import { canPublish, publish } from '../workspace/worktrees/publish.ts'

/** How often the merge and its checks are done over because the target moved meanwhile. */
const ROUNDS = 3

/** A thread's worktree as it is recorded now, and where it lands. */
export function placeOf(services: Services, threadId: ThreadId) {
  const thread = services.store.threads.get(threadId)
  if (!thread.worktree) throw new Refusal('This thread has no worktree: its changes are in the folder already.')
  if (thread.archived) throw new Refusal('This thread is archived. Restore it first.')
  return { thread, worktree: thread.worktree, site: writableSiteOf(services, thread) }
}

/** The thread's own changes. */
export async function changesOf(services: Services, threadId: ThreadId) {
  const { worktree, site } = placeOf(services, threadId)
  const shadow = services.ledgers.shadows.of(worktree.path)
  const edits = await ownChanges(site, worktree, shadow)
  const list = await services.lists.ofEdits(
    [{ shadow, edits: edits.map((edit) => ({ ...edit, certain: true })) }],
    worktree.path,
  )
  return { ...list, paths: edits.map(({ path }) => path) }
}

function messageFor({ store }: Services, { id, title }: Thread, paths: string[]): string {
  return draftMessage(title, store.items.latestText(id, 'agent_message'), paths)
}

function whyNotPublish(
  { carries, target }: Worktree,
  { remote, gh }: { remote: string | null; gh: boolean },
): string | null {
  if (!remote) return 'This repository has no remote.'
  if (!gh) return 'Install gh, GitHub’s command line, to open pull requests from here.'
  if (carries) return 'This thread’s history holds work that you have not committed, which a push would publish.'
  return target ? null : 'This thread started on no branch, so a pull request has no base.'
}

export async function preview(services: Services, threadId: ThreadId, method: LandMethod): Promise<LandingPreview> {
  const { thread, worktree, site } = placeOf(services, threadId)
  const [{ files, total, problem, paths }, outlook, means] = await Promise.all([
    changesOf(services, threadId),
    previewLanding(site, worktree, method),
    canPublish(site),
  ])
  return {
    ...outlook,
    ...(thread.state === 'running' && { blocker: 'The thread is still working. Wait for it, or stop it.' }),
    changes: { files, total, problem },
    checks: checksOf(services.store, thread).commands,
    message: messageFor(services, thread, paths),
    publishBlocker: whyNotPublish(worktree, means),
  }
}

/** Merges what the work will land on into the worktree, and returns the files in conflict. */
export async function mergeIn(
  services: Services,
  threadId: ThreadId,
  method: LandMethod,
  { markers = false, message = '' } = {},
): Promise<string[]> {
  const { thread, worktree: before, site } = placeOf(services, threadId)
  // Only a merge keeps this commit.
  if (method === 'merge') await saveWork(site, before, message || thread.title)
  const { worktree, conflicts } = await catchUp(site, before, method, { markers })
  services.store.transaction(() => {
    services.feed.updateThread(threadId, { worktree })
    if (worktree.base !== before.base)
      services.store.news.add(threadId, 'Other people’s changes were merged into your files. Read before you edit.')
  })
  return conflicts
}

/** Writes the work to the user's branch or files, after `mergeIn`. Only `paths` may be written. */
export async function deliver(
  services: Services,
  threadId: ThreadId,
  method: LandMethod,
  message: string,
  paths?: string[],
) {
  const { worktree, site } = placeOf(services, threadId)
  const landed = await land(site, worktree, method, message, services.ledgers.shadows.of(site.home), paths)
  services.feed.updateThread(threadId, { worktree: landed.worktree })
  return landed
}

/** The checks run in the worktree, which by then holds the merged result, so a failure costs the user nothing. */
export function landingJob(services: Services, threadId: ThreadId, method: LandMethod, message: string): Job {
  const { store, timeline, ledgers } = services
  const { site } = placeOf(services, threadId)
  const base = () => placeOf(services, threadId).worktree.base

  async function catchUpCleanly(): Promise<void> {
    const conflicts = await mergeIn(services, threadId, method, { message })
    if (conflicts.length > 0)
      throw new Refusal(`Nothing was brought home, because of conflicts in ${some(conflicts, 20)}.`)
  }

  return {
    kind: 'landing',
    async run({ place, context, verification }) {
      await catchUpCleanly()
      const shown = new Set((await changesOf(services, threadId)).paths)
      for (let round = 1, checked = ''; checked !== base(); round++) {
        if (round > ROUNDS)
          throw new Refusal('Nothing was brought home: the project kept changing while the checks ran.')
        checked = base()
        const shortfall = await verification.require()
        if (shortfall?.forModel) store.news.add(threadId, `The user tried to merge your work. ${shortfall.forModel}`)
        if (shortfall) throw new Refusal(`Nothing was brought home: on the merged result, ${shortfall.summary}.`)
        if (checksOf(store, store.threads.get(threadId)).commands.length > 0) await catchUpCleanly()
      }
      const { paths: own } = await changesOf(services, threadId)
      const strays = own.filter((path) => !shown.has(path))
      if (strays.length > 0)
        throw new Refusal(
          `Nothing was brought home, because ${some(strays, 8)} changed while the checks ran. Ignore or revert that, or try again to include it.`,
        )
      context.signal.throwIfAborted()
      const { worktree, revision, paths } = await ledgers.asUser([{ root: site.home, paths: own }], () =>
        deliver(services, threadId, method, message),
      )
      const branch = revision ? worktree.target : null
      timeline.add(place, {
        type: 'landing',
        method,
        branch,
        revision: revision?.slice(0, 10) ?? null,
        paths,
        child: null,
      })
      return COMPLETED
    },
  }
}

export const resolveRequest = (conflicts: string[]): string =>
  `Your changes conflict with newer ones, which are now merged into your files. Resolve the conflicts in ${some(conflicts, 50)}: ` +
  'keep what both sides meant, and remove the conflict markers. Where a conflict is described in a .warrant-conflict ' +
  'file instead, delete that and any .warrant-home file when you are done. Editing the files is enough.'

export async function handOver(
  services: Services,
  threads: Threads,
  threadId: ThreadId,
  method: LandMethod,
): Promise<void> {
  const conflicts = await threads.alone(threadId, () => mergeIn(services, threadId, method, { markers: true }))
  if (conflicts.length === 0) throw new Refusal('There is no conflict any more. The work can be brought home as it is.')
  await threads.start(threadId, { kind: 'message', text: resolveRequest(conflicts) })
}

export function openPullRequest(
  services: Services,
  threads: Threads,
  threadId: ThreadId,
  message: string,
): Promise<string> {
  const { worktree, site } = placeOf(services, threadId)
  const [title = '', ...body] = message.split('\n')
  return threads.alone(threadId, () => publish(site, worktree, { title, body: body.join('\n').trim() }))
}

/** Work that came home is no longer all of the thread's once a turn, or an undo, has changed more. */
export function followLandings({ store, feed }: Services): void {
  feed.on('thread', (threadId, event) => {
    if (event.type !== 'turn/changed' || (event.turn.undo !== 'ready' && event.turn.undo !== 'undone')) return
    const { worktree } = store.threads.get(threadId)
    if (worktree?.landed && event.turn.kind === 'work')
      feed.updateThread(threadId, { worktree: { ...worktree, landed: null } })
  })
}
