import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import type { Receipt } from '../../../shared/evidence.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { BodyOf } from '../../../shared/items.ts'
import { limits } from '../../../shared/limits.ts'
import type { Usage } from '../../../shared/models.ts'
import type { Thread, Turn } from '../../../shared/threads.ts'
import { listOf } from '../../../shared/wording.ts'
import type { Permissions } from '../../access/permissions.ts'
import { clip } from '../../agent/clip.ts'
import { receiptLines } from '../../evidence/receipt-lines.ts'
import type { Store } from '../../store/store.ts'
import type { Children, Merge, Order } from '../../tools/child-agents.ts'
import type { ToolResult, ToolContext } from '../../tools/tool.ts'
import type { Receipts } from '../receipts.ts'
import type { Threads } from '../threads.ts'
import { titleFrom } from '../titles.ts'
import { type NewMessage, Halt } from '../turn-input.ts'
import { resolveRequest, type Merges } from '../worktrees/merges.ts'

const BRIEF: Record<Order['role'], string> = {
  explorer: 'Another agent gave you this task. You can only read. Your last message is all that it will see.',
  writer:
    'Another agent gave you this task. The working folder is your own copy of its files, so take its paths as relative ' +
    'to that. It will merge your changes, and see only your last message.',
}

/** What a turn lends to the children that it starts. */
export interface ParentTurn {
  threadId: ThreadId
  /** Frees the turn's slot meanwhile. */
  waitFor<Result>(work: () => Promise<Result>): Promise<Result>
  /** Adds what a child used to the turn's own. */
  count(usage: Usage): void
}

function evidenceIn(receipt: Receipt): string[] {
  const { verdict, reason, changed, added, removed } = receipt
  return [
    `Receipt, computed by Warrant: ${verdict}. ${reason}`,
    ...(changed.length > 0 ? [`Changed (+${added} -${removed}): ${listOf(changed, 50)}`] : []),
    ...receiptLines(receipt),
  ]
}

/** What the parent is told of a child's turn: the computed receipt first, then the child's own words. */
function reportOf({ parent }: Thread, { status, error, receipt }: Turn, answer: string): string {
  const changed = parent?.role === 'writer' && receipt?.changedCount
  return [
    `Agent ${parent?.number} (${parent?.role}) ${status}.${error ? ` ${error}` : ''}`,
    ...(receipt ? evidenceIn(receipt) : []),
    ...(changed ? [`Its changes are not in your files until you call merge_agent with agent ${parent.number}.`] : []),
    `Its answer:\n${answer || '(none)'}`,
  ].join('\n')
}

/** The child agents of one turn. Each is a thread of its own, which takes its access from the parent's. */
export function childAgents(
  store: Store,
  permissions: Permissions,
  receipts: Receipts,
  merges: Merges,
  threads: Threads,
  parentTurn: ParentTurn,
): Children {
  let spawned = 0

  /** Has a child do a turn, and shows that in the parent's timeline. Resolves once the turn has its receipt. */
  async function delegate({ id }: Thread, role: Order['role'], message: NewMessage, { show, signal }: ToolContext) {
    const { item, turn } = await parentTurn.waitFor(async () => {
      const { ended } = await threads.start(id, message)
      const body = { type: 'child_agent', threadId: id, role, task: message.text, answer: '', receipt: null } as const
      const shown = show<BodyOf<'child_agent'>>(body)
      // A later stop finds the child running, and passes it on.
      if (signal.aborted) await threads.stop(id, signal.reason instanceof Halt ? signal.reason.status : 'stopped')
      const done = await ended
      await Promise.all([threads.runtime(id).commands.close(), receipts.pending.get(done.id)])
      parentTurn.count(done.usage)
      return { item: shown, turn: { ...done, receipt: store.turns.find(done.id)?.receipt ?? null } }
    })
    const answer = store.items.answerIn(turn.id)
    const unfinished = signal.aborted ? 'interrupted' : 'failed'
    item.finish(turn.status === 'completed' ? 'completed' : unfinished, { answer, receipt: turn.receipt })
    return { turn, answer }
  }

  function create({ task, role }: Order): Thread {
    const parent = store.threads.get(parentTurn.threadId)
    const { id, projectId, cwd, model, checks } = parent
    const mode = role === 'writer' ? permissions.modeOf(parent) : 'read-only'
    if (role === 'writer' && mode === 'read-only')
      throw new Refusal('this thread is read-only, so it can start only explorers.')
    if (++spawned > limits.childrenPerTurn)
      throw new Refusal(`a turn may start at most ${limits.childrenPerTurn} agents.`)
    return store.transaction(() => {
      const own = { title: titleFrom(task), parent: { id, role, number: store.threads.nextChild(id) } }
      const child = store.threads.create(projectId, { cwd, mode, model, checks, ...own })
      store.pendingNotices.add(child.id, BRIEF[role])
      return child
    })
  }

  async function spawn(order: Order, context: ToolContext): Promise<ToolResult> {
    const { task: text, role } = order
    const child = create(order)
    const message: NewMessage = { kind: 'message', text, ...(role === 'writer' && { worktree: { kind: 'files' } }) }
    const { turn, answer } = await delegate(child, role, message, context).catch((error: unknown) => {
      store.threads.discard(child.id)
      throw error
    })
    const report = reportOf(child, turn, clip(answer, context.resultBytes / 2))
    return { text: report, ...(turn.status !== 'completed' && { effect: 'failed' }) }
  }

  async function merge({ agent, resolve }: Merge, context: ToolContext): Promise<ToolResult> {
    const { gate, changes } = context
    const child = store.threads.childrenOf(parentTurn.threadId).find(({ parent }) => parent?.number === agent)
    if (!child?.worktree) throw new Refusal(`there is no writer numbered ${agent}.`)
    const { id: threadId, title } = child
    gate.checkPath(changes.projectRoot, 'write')
    if (child.archived) throw new Refusal(`the user has archived agent ${agent}, so its changes cannot be merged.`)
    if (child.state === 'running') throw new Refusal(`agent ${agent} is busy with something that the user asked of it.`)

    let outlook = await merges.tryOut(threadId, 'apply')
    if (outlook.conflicts.length > 0 && resolve) {
      const marked = await threads.alone(threadId, () => merges.mergeIn(threadId, 'apply'))
      await delegate(child, 'writer', { kind: 'message', text: resolveRequest(marked) }, context)
      context.signal.throwIfAborted()
      outlook = await merges.tryOut(threadId, 'apply')
    }
    const { conflicts, tree, paths } = outlook
    if (conflicts.length > 0) {
      const next = resolve
        ? 'The agent did not resolve them.'
        : 'Call again with resolve: true to have the agent resolve them.'
      throw new Refusal(`nothing was merged, because of conflicts in ${listOf(conflicts, 50)}. ${next}`)
    }
    if (paths.length === 0) {
      const none = merges.placeOf(threadId).worktree.landed
        ? 'was merged before, and has changed nothing since'
        : 'has no changes that your files lack'
      return { text: `Agent ${agent} ${none}.` }
    }

    await threads.alone(threadId, async () => {
      const files = paths.map((name) => path.join(changes.projectRoot, name))
      for (const file of files) gate.checkPath(file, 'write')
      if (gate.asksForPatches) await gate.patch(await merges.patchOf(threadId), files)
      const order = { method: 'apply', message: title, approved: tree } as const
      await changes.writing('merge', files, (journal) => merges.deliver(threadId, order, journal))
    })
    const landing = { method: 'apply', branch: null, revision: null, paths, child: { threadId, title } } as const
    return {
      text: `Merged: ${listOf(paths, 200)}. No check has run on the merged files.`,
      effect: 'edited',
      shown: { body: { type: 'landing', ...landing }, status: 'completed' },
    }
  }

  return { spawn, merge }
}
