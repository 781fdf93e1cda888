import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { listOf } from '../../shared/wording.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { CheckContext } from '../evidence/context.ts'
import { checkFailureOf } from '../evidence/model-report.ts'
import { verdictOf } from '../evidence/verdict.ts'
import type { Store } from '../store/store.ts'
import type { Timeline } from '../threads/timeline.ts'
import type { LandingInput } from '../threads/turn-input.ts'
import { type Merges, landingChecks } from '../threads/worktrees/merges.ts'
import type { Worktrees } from '../threads/worktrees/worktrees.ts'
import { beginTrial } from '../worktrees/catch-up.ts'
import { nothingToLand } from '../worktrees/land.ts'
import type { Landed } from '../worktrees/outcome.ts'
import type { TurnChecks } from './checks.ts'

/** How often the checks may run, where the merged files keep changing under them. */
const ROUNDS = 5

/** From a landing's last look at the checkout until it has written there, no other may, or the two would meet unchecked. */
const oneAtATime = pLimit(1)

/** The files that the first look would have landed, and the merged tree that the checks last ran for. */
interface Seen {
  paths?: Set<string>
  checked?: string
}

/** Why the merged result may not land. Where the user requires checks, only those decide. */
async function checkMerged(checks: TurnChecks): Promise<string | undefined> {
  const findings = await checks.judge({ subject: 'thread', asked: false }, { cancellable: false })
  if (!findings) return 'They were stopped.'
  if (findings.checks.some(({ check }) => check.required))
    return (await checkFailureOf(findings, checks.context.records))?.summary
  const { verdict, reason } = verdictOf(findings)
  return verdict === 'failing' ? reason : undefined
}

/** The checks run in the worktree, which holds the merged result meanwhile. A failure leaves both sides as they were. */
export function createLandingTurns(
  store: Store,
  timeline: Timeline,
  trackers: ChangeTrackers,
  worktrees: Worktrees,
  merges: Merges,
) {
  /** Throws for a landing that cannot start. */
  function check(threadId: ThreadId, { method, message }: LandingInput): void {
    merges.placeOf(threadId)
    if (method !== 'apply' && message.trim() === '') throw new Refusal('Write a commit message first.')
  }

  /** Null when the merged files are not those that the checks were last run for. */
  async function landIfChecked(
    { method, message, anyway }: LandingInput,
    { threadId, signal }: CheckContext,
    seen: Seen,
  ) {
    signal.throwIfAborted()
    const { checks, required, blocker } = await landingChecks(store, store.threads.get(threadId))
    if (blocker) throw new Refusal(blocker)
    const { worktree, checkout } = merges.placeOf(threadId)
    const hasChecks = anyway ? required : checks.length > 0
    const trial = () =>
      worktrees.writing(threadId, 'catch-up', (writer) => beginTrial(checkout, worktree, method, writer))
    const { conflicts, tree, paths } = await (hasChecks && !seen.checked ? trial() : merges.tryOut(threadId, method))
    if (conflicts.length > 0)
      throw new Refusal(`Nothing was brought home, because of conflicts in ${listOf(conflicts, 20)}.`)
    if (paths.length === 0) throw nothingToLand(worktree)
    const known = (seen.paths ??= new Set(paths))
    const strays = paths.filter((path) => !known.has(path))
    if (strays.length > 0)
      throw new Refusal(
        `Nothing was brought home, because ${listOf(strays, 8)} changed while the checks ran. Ignore or revert that, or try again to include it.`,
      )
    if (hasChecks && tree !== seen.checked) {
      seen.checked = seen.checked ? (await trial()).tree : tree
      return null
    }
    signal.throwIfAborted()
    const order = { method, message, approved: tree }
    return trackers.asUser([{ root: checkout.root, paths }], () =>
      worktrees.writing(threadId, 'landing', ({ journal }) => merges.deliver(threadId, order, journal)),
    )
  }

  async function checkAndLand(order: LandingInput, checks: TurnChecks): Promise<Landed> {
    const seen: Seen = {}
    for (let round = 1; ; round++) {
      const landed = await oneAtATime(() => landIfChecked(order, checks.context, seen))
      if (landed) return landed
      if (round > ROUNDS) throw new Refusal('Nothing was brought home: the files kept changing while the checks ran.')
      const failure = await checkMerged(checks)
      if (failure) throw new Refusal(`Nothing was brought home, because of the checks on the merged result. ${failure}`)
    }
  }

  async function run(order: LandingInput, checks: TurnChecks): Promise<void> {
    const { threadId, turnId } = checks.context
    const { revision, paths } = await checkAndLand(order, checks).catch(async (error: unknown) => {
      // If this fails too, the next turn tries again and tells why.
      await worktrees.mend(threadId).catch(() => {})
      throw error
    })
    const branch = revision ? merges.placeOf(threadId).worktree.target : null
    const landing = { method: order.method, branch, revision: revision?.slice(0, 10) ?? null, paths, child: null }
    timeline.add({ threadId, turnId }, { type: 'landing', ...landing })
  }

  return { check, run }
}

export type LandingTurns = ReturnType<typeof createLandingTurns>
