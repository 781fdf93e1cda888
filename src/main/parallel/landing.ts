import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { listOf } from '../../shared/wording.ts'
import type { LandingPreview, LandMethod, Worktree } from '../../shared/worktrees.ts'
import { COMPLETED } from '../agent/agent.ts'
import { refuseIfArchived } from '../threads/folder.ts'
import { checksOf } from '../threads/required-checks.ts'
import type { Services } from '../threads/services.ts'
import type { Threads } from '../threads/threads.ts'
import type { Job } from '../threads/turn.ts'
import { writableSiteOf } from '../threads/worktrees.ts'
import { draftMessage } from '../workspace/changes/draft.ts'
import { catchUp, type CaughtUp, previewLanding } from '../workspace/worktrees/catch-up.ts'
import { land, nothingToLand } from '../workspace/worktrees/land.ts'
import { ownChanges } from '../workspace/worktrees/own-changes.ts'
import { canPublish, publish } from '../workspace/worktrees/publish.ts'

/** How often the checks may run, where the merged files keep changing under them. */
const ROUNDS = 5

/** From a landing's last look at home until it has written there, no other may, or the two would meet unchecked. */
const inTurn = pLimit(1)

/** A thread's worktree as it is recorded now, and where it lands. */
function placeOf(services: Services, threadId: ThreadId) {
  const thread = services.store.threads.get(threadId)
  if (!thread.worktree) throw new Refusal('This thread has no worktree: its changes are in the folder already.')
  refuseIfArchived(thread)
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

/** The required checks. A thread that plans would run none of them, so it cannot land. */
function landingChecks({ store }: Services, thread: Thread): { commands: string[]; blocker: string | null } {
  const { commands } = checksOf(store, { ...thread, planning: false })
  const skips = thread.planning && commands.length > 0
  return { commands, blocker: skips ? 'The required checks do not run in plan mode. Turn that off first.' : null }
}

export async function preview(services: Services, threadId: ThreadId, method: LandMethod): Promise<LandingPreview> {
  const { thread, worktree, site } = placeOf(services, threadId)
  const [{ files, total, problem, paths }, outlook, means] = await Promise.all([
    changesOf(services, threadId),
    previewLanding(site, worktree, method),
    canPublish(site),
  ])
  const checks = landingChecks(services, thread)
  return {
    ...outlook,
    blocker: outlook.blocker ?? checks.blocker,
    ...(thread.state === 'running' && { blocker: 'The thread is still working. Wait for it, or stop it.' }),
    changes: { files, total, problem },
    checks: checks.commands,
    message: messageFor(services, thread, paths),
    publishBlocker: whyNotPublish(worktree, means),
  }
}

/** Merges what the work will land on into the worktree. */
export async function mergeIn(
  services: Services,
  threadId: ThreadId,
  method: LandMethod,
  { markers = false, message = '' } = {},
): Promise<CaughtUp> {
  const { thread, worktree: before, site } = placeOf(services, threadId)
  // Only a merge keeps the commit that saves the work.
  const subject = method === 'merge' ? message || thread.title : undefined
  const caught = await catchUp(site, before, method, { markers, message: subject })
  const { worktree } = caught
  services.store.transaction(() => {
    services.feed.updateThread(threadId, { worktree })
    if (worktree.base !== before.base)
      services.store.news.add(threadId, 'Other people’s changes were merged into your files. Read before you edit.')
  })
  return caught
}

/** Writes the work to the user's branch or files, after `mergeIn`. `tree` is what that left. */
export async function deliver(
  services: Services,
  threadId: ThreadId,
  method: LandMethod,
  message: string,
  tree: string,
) {
  const { worktree, site } = placeOf(services, threadId)
  const landed = await land(site, worktree, method, message, services.ledgers.shadows.of(site.home), tree)
  services.feed.updateThread(threadId, { worktree: landed.worktree })
  return landed
}

/** The checks run in the worktree, which by then holds the merged result, so a failure costs the user nothing. */
export function landingJob(services: Services, threadId: ThreadId, method: LandMethod, message: string): Job {
  const { store, timeline, ledgers } = services
  const { site } = placeOf(services, threadId)
  if (method !== 'apply' && message.trim() === '') throw new Refusal('Write a commit message first.')
  let shown: Set<string> | undefined
  let checked: string | undefined

  /** Null when the merged files are not those that the checks were last run for. */
  async function landIfChecked(signal: AbortSignal) {
    signal.throwIfAborted()
    const { commands, blocker } = landingChecks(services, store.threads.get(threadId))
    if (blocker) throw new Refusal(blocker)
    const { worktree, conflicts, tree, paths } = await mergeIn(services, threadId, method, { message })
    if (conflicts.length > 0)
      throw new Refusal(`Nothing was brought home, because of conflicts in ${listOf(conflicts, 20)}.`)
    if (paths.length === 0) throw nothingToLand(worktree)
    const known = (shown ??= new Set(paths))
    const strays = paths.filter((path) => !known.has(path))
    if (strays.length > 0)
      throw new Refusal(
        `Nothing was brought home, because ${listOf(strays, 8)} changed while the checks ran. Ignore or revert that, or try again to include it.`,
      )
    if (commands.length > 0 && tree !== checked) {
      checked = tree
      return null
    }
    signal.throwIfAborted()
    return ledgers.asUser([{ root: site.home, paths }], () => deliver(services, threadId, method, message, tree))
  }

  return {
    kind: 'landing',
    async run({ place, context, verification }) {
      let landed
      for (let round = 1; !(landed = await inTurn(landIfChecked, context.signal)); round++) {
        if (round > ROUNDS) throw new Refusal('Nothing was brought home: the files kept changing while the checks ran.')
        const shortfall = await verification.require()
        if (shortfall?.forModel) store.news.add(threadId, `The user tried to merge your work. ${shortfall.forModel}`)
        if (shortfall) throw new Refusal(`Nothing was brought home: on the merged result, ${shortfall.summary}.`)
      }
      const { worktree, revision, paths } = landed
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
  `Your changes conflict with newer ones, which are now merged into your files. Resolve the conflicts in ${listOf(conflicts, 50)}: ` +
  'keep what both sides meant, and remove the conflict markers. Where a conflict is described in a .warrant-conflict ' +
  'file instead, delete that and any .warrant-home file when you are done. Editing the files is enough.'

export async function handOver(
  services: Services,
  threads: Threads,
  threadId: ThreadId,
  method: LandMethod,
): Promise<void> {
  const { conflicts } = await threads.alone(threadId, () => mergeIn(services, threadId, method, { markers: true }))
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
  function forget(threadId: ThreadId): void {
    const worktree = store.threads.find(threadId)?.worktree
    if (worktree?.landed) feed.updateThread(threadId, { worktree: { ...worktree, landed: null } })
  }
  feed.on('thread', (threadId, event) => {
    if (event.type !== 'turn/changed' || event.turn.kind !== 'work') return
    // After the other events of this commit, which still show the thread as it was.
    if (event.turn.undo === 'ready' || event.turn.undo === 'undone')
      Promise.resolve(threadId).then(forget).catch(console.error)
  })
}
