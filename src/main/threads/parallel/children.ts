import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { BodyOf } from '../../../shared/items.ts'
import { limits } from '../../../shared/limits.ts'
import type { Usage } from '../../../shared/models.ts'
import type { Thread, Turn } from '../../../shared/threads.ts'
import { listOf } from '../../../shared/wording.ts'
import type { Permissions } from '../../access/permissions.ts'
import { clip } from '../../agent/clip.ts'
import { asPatch } from '../../changes/diffs/as-patch.ts'
import type { ChangeLists } from '../../changes/diffs/lists.ts'
import type { ChangeTrackers } from '../../changes/tracking/change-trackers.ts'
import type { Store } from '../../store/store.ts'
import type { Children, Merge, Order } from '../../tools/child-agents.ts'
import type { LiveItem, ToolContext, ToolResult } from '../../tools/tool.ts'
import { tryMerge } from '../../worktrees/catch-up.ts'
import type { Receipts } from '../receipts.ts'
import type { NewMessage, Threads } from '../threads.ts'
import { titleFrom } from '../titles.ts'
import { Halt } from '../turn-input.ts'
import { resolveRequest, type Merges } from '../worktrees/merges.ts'
import { reportOf } from './child-report.ts'

const BRIEF: Record<Order['role'], string> = {
  explorer: 'Another agent gave you this task. You can only read. Your last message is all that it will see.',
  writer:
    'Another agent gave you this task. The working folder is your own copy of its files, so take its paths as relative ' +
    'to that. It will merge your changes, and see only your last message.',
}

/** What a turn lends to the children that it starts. */
export interface ParentTurn {
  /** Frees the turn's slot meanwhile. */
  waitFor<Result>(work: () => Promise<Result>): Promise<Result>
  /** Adds what a child used to the turn's own. */
  count(usage: Usage): void
}

interface Needs {
  store: Store
  permissions: Permissions
  lists: ChangeLists
  trackers: ChangeTrackers
  receipts: Receipts
  merges: Merges
  threads: Threads
}

/** The child agents of one turn. Each is a thread of its own, which takes its access from the parent's. */
export class ChildAgents implements Children {
  readonly #needs: Needs
  readonly #parentId: ThreadId
  readonly #turn: ParentTurn
  #spawned = 0

  constructor(needs: Needs, parentId: ThreadId, turn: ParentTurn) {
    this.#needs = needs
    this.#parentId = parentId
    this.#turn = turn
  }

  /** Resolves once the child's turn has its receipt. */
  async #work(child: Thread, message: NewMessage, signal: AbortSignal, started: () => void): Promise<Turn> {
    const { store, receipts } = this.#needs
    const { ended } = await this.#needs.threads.start(child.id, message)
    started()
    // A later stop finds the child running, and passes it on.
    if (signal.aborted)
      await this.#needs.threads.stop(child.id, signal.reason instanceof Halt ? signal.reason.status : 'stopped')
    const turn = await ended
    await Promise.all([this.#needs.threads.runtime(child.id).commands.close(), receipts.pending.get(turn.id)])
    this.#turn.count(turn.usage)
    return { ...turn, receipt: store.turns.find(turn.id)?.receipt ?? null }
  }

  /** Has a child do a turn, and shows that in the parent's timeline. */
  async #delegate(child: Thread, role: Order['role'], message: NewMessage, { show, signal }: ToolContext) {
    const body: BodyOf<'child_agent'> = {
      type: 'child_agent',
      threadId: child.id,
      role,
      task: message.text,
      answer: '',
      receipt: null,
    }
    let item: LiveItem<typeof body> | undefined
    const turn = await this.#turn.waitFor(() => this.#work(child, message, signal, () => (item = show(body))))
    const answer = this.#needs.store.items.answerIn(turn.id)
    const status = turn.status === 'completed' ? 'completed' : signal.aborted ? 'interrupted' : 'failed'
    item?.finish(status, { answer, receipt: turn.receipt })
    return { turn, answer }
  }

  #create({ task, role }: Order): Thread {
    const { store, permissions } = this.#needs
    const parent = store.threads.get(this.#parentId)
    const mode = permissions.modeOf(parent)
    if (role === 'writer' && mode === 'read-only')
      throw new Refusal('this thread is read-only, so it can start only explorers.')
    if (++this.#spawned > limits.childrenPerTurn)
      throw new Refusal(`a turn may start at most ${limits.childrenPerTurn} agents.`)
    return store.transaction(() => {
      const child = this.#needs.threads.create(
        store.projects.get(parent.projectId),
        parent.cwd,
        role === 'writer' ? mode : 'read-only',
        {
          title: titleFrom(task),
          parent: { id: parent.id, role, number: store.threads.nextChild(parent.id) },
          model: parent.model,
          checks: parent.checks,
        },
      )
      store.pendingNotices.add(child.id, BRIEF[role])
      return child
    })
  }

  async spawn(order: Order, context: ToolContext): Promise<ToolResult> {
    const { task, role } = order
    const child = this.#create(order)
    const message: NewMessage = {
      kind: 'message',
      text: task,
      ...(role === 'writer' && { worktree: { kind: 'files' } }),
    }
    const { turn, answer } = await this.#delegate(child, role, message, context).catch((error: unknown) => {
      this.#needs.threads.discard(child.id)
      throw error
    })
    const text = reportOf(child, turn, clip(answer, context.resultBytes / 2))
    return { text, ...(turn.status !== 'completed' && { effect: 'failed' }) }
  }

  async merge({ agent, resolve }: Merge, context: ToolContext): Promise<ToolResult> {
    const { gate, changes: turn } = context
    const child = this.#needs.store.threads.childrenOf(this.#parentId).find(({ parent }) => parent?.number === agent)
    if (!child?.worktree) throw new Refusal(`there is no writer numbered ${agent}.`)
    gate.checkPath(turn.projectRoot, 'write')
    if (child.archived) throw new Refusal(`the user has archived agent ${agent}, so its changes cannot be merged.`)
    if (child.state === 'running') throw new Refusal(`agent ${agent} is busy with something that the user asked of it.`)
    const look = () => {
      const { checkout, worktree } = this.#needs.merges.placeOf(child.id)
      return tryMerge(checkout, worktree, 'apply')
    }

    let merge = await look()
    if (merge.conflicts.length > 0 && resolve) {
      const marked = await this.#needs.threads.alone(child.id, () => this.#needs.merges.mergeIn(child.id, 'apply'))
      await this.#delegate(child, 'writer', { kind: 'message', text: resolveRequest(marked) }, context)
      context.signal.throwIfAborted()
      merge = await look()
    }
    const { conflicts, tree, paths } = merge
    if (conflicts.length > 0) {
      const next = resolve
        ? 'The agent did not resolve them.'
        : 'Call again with resolve: true to have the agent resolve them.'
      throw new Refusal(`nothing was merged, because of conflicts in ${listOf(conflicts, 50)}. ${next}`)
    }
    if (paths.length === 0) {
      const none = this.#needs.merges.placeOf(child.id).worktree.landed
        ? 'was merged before, and has changed nothing since'
        : 'has no changes that your files lack'
      return { text: `Agent ${agent} ${none}.` }
    }

    return this.#needs.threads.alone(child.id, async () => {
      const files = paths.map((name) => path.join(turn.projectRoot, name))
      for (const file of files) gate.checkPath(file, 'write')
      if (gate.asksForPatches) {
        const { files: changed } = await this.#needs.merges.changesOf(child.id)
        await gate.patch(await asPatch(this.#needs.lists, changed), files)
      }
      const order = { method: 'apply', message: child.title, approved: tree } as const
      const { snapshotRepositories } = this.#needs.trackers
      await turn.writing('merge', files, (journal) =>
        this.#needs.merges.deliver(order, { threadId: child.id, journal, snapshotRepositories }),
      )
      const from = { threadId: child.id, title: child.title }
      return {
        text: `Merged: ${listOf(paths, 200)}. No check has run on the merged files.`,
        effect: 'edited',
        shown: {
          body: { type: 'landing', method: 'apply', branch: null, revision: null, paths, child: from },
          status: 'completed',
        },
      }
    })
  }
}
