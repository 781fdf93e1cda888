import pLimit from 'p-limit'
import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Params } from '../../../shared/methods.ts'
import type { Thread } from '../../../shared/threads.ts'
import { listOf } from '../../../shared/wording.ts'
import type { LandingPreview, LandMethod, Worktree } from '../../../shared/worktrees.ts'
import { COMPLETED } from '../../agent/agent.ts'
import { commandLineOf, planChecks, settingsOf } from '../../evidence/plan.ts'
import { shortfallOf } from '../../evidence/shortfall.ts'
import { verdictOf } from '../../evidence/verdict.ts'
import { checkProgramsOfPush } from '../../git/outside.ts'
import { isInside } from '../../system/paths.ts'
import type { TurnChecks } from '../../turns/checks.ts'
import type { Job } from '../../turns/turns.ts'
import { beginTrial, tryMerge } from '../../worktrees/catch-up.ts'
import { nothingToLand } from '../../worktrees/land.ts'
import { previewLanding } from '../../worktrees/preview.ts'
import { canPublish, publish } from '../../worktrees/publish.ts'
import { commitMessageFor } from '../commits/message.ts'
import type { Services } from '../services.ts'
import type { Threads } from '../threads.ts'
import { mendWorktree, syncWorktree } from '../worktree-upkeep.ts'
import { changesOf, deliver, mergeIn, placeOf, resolveRequest } from './merges.ts'
import { writingFor } from './worktrees.ts'

/** How often the checks may run, where the merged files keep changing under them. */
const ROUNDS = 5

const FIX_REQUEST =
  'The checks fail on your changes together with the newer ones, which are now merged into your files. Make them pass.'

/** From a landing's last look at home until it has written there, no other may, or the two would meet unchecked. */
const inTurn = pLimit(1)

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

/** A thread that plans has not set up its worktree, so it cannot run the required checks. */
async function landingChecks({ store }: Services, thread: Thread) {
  const root = store.threads.rootOf(thread)
  const { checks } = await planChecks(
    settingsOf(store, thread),
    root,
    new Map(),
    store.checkMemory.of(thread.id).modelChecks,
  )
  const required = checks.some((check) => check.required)
  const blocker =
    thread.planning && required ? 'The required checks do not run in plan mode. Turn that off first.' : null
  return { checks, required, blocker }
}

function failedItsChecks({ store }: Services, threadId: ThreadId): boolean {
  const turn = store.turns.latest(threadId)
  return (
    turn?.kind === 'landing' &&
    turn.status === 'failed' &&
    Boolean(turn.receipt?.checks.some(({ state }) => state === 'failed'))
  )
}

export async function preview(services: Services, threadId: ThreadId, method: LandMethod): Promise<LandingPreview> {
  const { thread, worktree, checkout } = placeOf(services, threadId)
  const [{ carries, spared, ...outlook }, means] = await Promise.all([
    previewLanding(checkout, worktree, method),
    canPublish(checkout),
  ])
  const { files, total, problem, paths } = await changesOf(services, threadId, new Set(spared))
  const { checks, blocker } = await landingChecks(services, thread)
  return {
    ...outlook,
    blocker: outlook.blocker ?? blocker,
    ...(thread.state === 'running' && { blocker: 'The thread is still working. Wait for it, or stop it.' }),
    changes: { files, total, problem },
    checks: checks.map((check) => ({ command: commandLineOf(check), required: check.required })),
    message: commitMessageFor(services.store, thread, paths),
    publishBlocker: whyNotPublish(worktree, carries, means),
    failedChecks: failedItsChecks(services, threadId),
  }
}

/** Why the merged result may not land. Where the user requires checks, only those decide. */
async function checkMerged(checks: TurnChecks): Promise<string | undefined> {
  const findings = await checks.judge({ subject: 'thread', asked: false }, { cancellable: false })
  if (!findings) return 'They were stopped.'
  if (findings.checks.some(({ check }) => check.required))
    return (await shortfallOf(findings, checks.context.records))?.summary
  const { verdict, reason } = verdictOf(findings)
  return verdict === 'failing' ? reason : undefined
}

/** The checks run in the worktree, which holds the merged result meanwhile. A failure leaves both sides as they were. */
export function landingJob(services: Services, { threadId, method, message, anyway }: Params<'landing/start'>): Job {
  const { store, timeline, trackers } = services
  const { checkout } = placeOf(services, threadId)
  if (method !== 'apply' && message.trim() === '') throw new Refusal('Write a commit message first.')
  let shown: Set<string> | undefined
  let checked: string | undefined

  /** Null when the merged files are not those that the checks were last run for. */
  async function landIfChecked(signal: AbortSignal) {
    signal.throwIfAborted()
    const { checks, required, blocker } = await landingChecks(services, store.threads.get(threadId))
    if (blocker) throw new Refusal(blocker)
    const { worktree } = placeOf(services, threadId)
    const hasChecks = anyway ? required : checks.length > 0
    const trial = () =>
      writingFor(services, threadId, 'catch-up', (writer) => beginTrial(checkout, worktree, method, writer))
    const { conflicts, tree, paths } = await (hasChecks && !checked ? trial() : tryMerge(checkout, worktree, method))
    if (conflicts.length > 0)
      throw new Refusal(`Nothing was brought home, because of conflicts in ${listOf(conflicts, 20)}.`)
    if (paths.length === 0) throw nothingToLand(worktree)
    const known = (shown ??= new Set(paths))
    const strays = paths.filter((path) => !known.has(path))
    if (strays.length > 0)
      throw new Refusal(
        `Nothing was brought home, because ${listOf(strays, 8)} changed while the checks ran. Ignore or revert that, or try again to include it.`,
      )
    if (hasChecks && tree !== checked) {
      checked = checked ? (await trial()).tree : tree
      return null
    }
    signal.throwIfAborted()
    return trackers.asUser([{ root: checkout.home, paths }], () =>
      writingFor(services, threadId, 'landing', (writer) =>
        deliver(services, { method, message, approved: tree }, writer),
      ),
    )
  }

  async function checkAndLand(signal: AbortSignal, checks: TurnChecks) {
    for (let round = 1; ; round++) {
      const landed = await inTurn(landIfChecked, signal)
      if (landed) return landed
      if (round > ROUNDS) throw new Refusal('Nothing was brought home: the files kept changing while the checks ran.')
      const failure = await checkMerged(checks)
      if (failure) throw new Refusal(`Nothing was brought home, because of the checks on the merged result. ${failure}`)
    }
  }

  return {
    kind: 'landing',
    async run({ place, signal, checks }) {
      const { revision, paths } = await checkAndLand(signal, checks).catch(async (error: unknown) => {
        // If this fails too, the next turn tries again and tells why.
        await mendWorktree(services, threadId).catch(() => {})
        throw error
      })
      const branch = revision ? placeOf(services, threadId).worktree.target : null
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

export async function handOver(
  services: Services,
  threads: Threads,
  threadId: ThreadId,
  method: LandMethod,
): Promise<void> {
  const { checkout, worktree } = placeOf(services, threadId)
  const conflicts = await threads.alone(threadId, async () => {
    if (!failedItsChecks(services, threadId) && (await tryMerge(checkout, worktree, method)).conflicts.length === 0)
      throw new Refusal('There is no conflict any more. The work can be brought home as it is.')
    return mergeIn(services, threadId, method)
  })
  await threads.start(threadId, {
    kind: 'message',
    text: conflicts.length > 0 ? resolveRequest(conflicts) : FIX_REQUEST,
  })
}

export async function openPullRequest(
  services: Services,
  threads: Threads,
  threadId: ThreadId,
  message: string,
): Promise<string> {
  const { sandbox, permissions } = services
  const { worktree, checkout } = placeOf(services, threadId)
  const [top, { home }] = [checkout.project ?? checkout.home, sandbox]
  const writable = permissions.writable().filter((folder) => !isInside(folder, home.user))
  await checkProgramsOfPush(await sandbox.gitSettings.at(top), { top, home, writable })
  const [title = '', ...body] = message.split('\n')
  const { programs } = threads.runtime(threadId).commands
  return threads.alone(threadId, () =>
    writingFor(services, threadId, 'catch-up', (writer) =>
      publish(checkout, worktree, { title, body: body.join('\n').trim() }, writer, programs),
    ).finally(() => syncWorktree(services, threadId)),
  )
}

/**
 * After a turn or an undo, the user's repository gets the thread's commits. Work that came home is no longer all of
 * the thread's once that has changed more.
 */
export function followLandings(services: Services, threads: Threads): void {
  const { store, feed } = services
  function forget(threadId: ThreadId): void {
    const worktree = store.threads.find(threadId)?.worktree
    if (worktree?.landed) feed.updateThread(threadId, { worktree: { ...worktree, landed: null } })
  }
  feed.on('thread', (threadId, event) => {
    if (event.type !== 'turn/changed' || event.turn.status === 'running' || !store.threads.find(threadId)?.worktree)
      return
    // A landing has copied them itself.
    if (event.turn.undo !== 'gone' && event.turn.kind !== 'landing')
      threads.runtime(threadId).later(syncWorktree(services, threadId))
    if (event.turn.kind !== 'work') return
    // After the other events of this commit, which still show the thread as it was.
    if (event.turn.undo === 'ready' || event.turn.undo === 'undone')
      Promise.resolve(threadId).then(forget).catch(console.error)
  })
}
