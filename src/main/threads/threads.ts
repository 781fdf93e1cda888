import { setMaxListeners } from 'node:events'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { newId, ThreadId, type AttachmentId } from '../../shared/ids.ts'
import { NO_USAGE } from '../../shared/models.ts'
import type { Project, QueuedMessage, Thread, Turn } from '../../shared/threads.ts'
import type { Start } from '../../shared/worktrees.ts'
import type { Permissions } from '../access/permissions.ts'
import type { McpServers } from '../mcp/servers.ts'
import type { Secrets } from '../secrets/secrets.ts'
import type { Store } from '../store/store.ts'
import type { Terminals } from '../terminals/terminals.ts'
import type { Attachments } from './attachments.ts'
import type { Feed } from './feed.ts'
import { checkFolder } from './folder.ts'
import { endedByMode, setMode } from './modes.ts'
import { checkMessage, type Queue } from './queue.ts'
import type { Recovery } from './recovery.ts'
import { ThreadRuntime } from './runtime.ts'
import type { Timeline } from './timeline.ts'
import { titleFrom, UNTITLED } from './titles.ts'
import { Halt, type TurnInput, type RunTurn, BUSY } from './turn-input.ts'
import type { Worktrees } from './worktrees/worktrees.ts'

/** With `worktree`, a new thread moves to one first. */
export interface NewMessage {
  kind: 'message'
  text: string
  attachments?: AttachmentId[] | undefined
  worktree?: Start | undefined
  facts?: string | undefined
}

export type Request = NewMessage | Exclude<TurnInput, { kind: 'message' }>

interface Running {
  controller: AbortController
  over: Promise<unknown>
  /** It is work on the thread's folder, and no turn. */
  alone?: true
}

interface Needs {
  store: Store
  feed: Feed
  timeline: Timeline
  permissions: Permissions
  secrets: Secrets
  attachments: Attachments
  queue: Queue
  recovery: Recovery
  worktrees: Worktrees
  mcp: McpServers
  terminals: Terminals
  attended: boolean
  newRuntime: (thread: Thread) => ThreadRuntime
  /** Throws a Refusal if the thread's model cannot be used. */
  configure: (thread: Thread) => Promise<unknown>
  runTurn: RunTurn
}

/** Starts and stops turns. Each thread runs at most one, and none waits for another's. */
export class Threads {
  readonly #needs: Needs
  readonly #runtimes = new Map<ThreadId, ThreadRuntime>()
  readonly #running = new Map<ThreadId, Running>()
  #closing = false

  constructor(needs: Needs) {
    this.#needs = needs
    needs.feed.on('app', (event) => event.type === 'thread/deleted' && this.#runtimes.delete(event.threadId))
  }

  create(project: Project, cwd = project.path, mode = project.mode, details: Partial<Thread> = {}): Thread {
    const id = newId(ThreadId)
    const thread: Thread = {
      id,
      projectId: project.id,
      title: UNTITLED,
      cwd,
      mode,
      state: 'new',
      progress: null,
      model: null,
      checks: null,
      receipt: null,
      usage: NO_USAGE,
      context: null,
      spendingLimit: null,
      updatedAt: Date.now(),
      worktree: null,
      parent: null,
      contestId: null,
      waiting: false,
      checking: false,
      planning: false,
      unread: false,
      pinned: false,
      archived: false,
      ...details,
    }
    this.#needs.store.threads.add(thread)
    this.#needs.feed.app({ type: 'thread/changed', thread })
    return thread
  }

  /** For a thread whose first turn could not start. One that was used after all stays. */
  discard(id: ThreadId): void {
    const { store, feed } = this.#needs
    if (store.threads.removeIfUnused(id)) feed.app({ type: 'thread/deleted', threadId: id })
  }

  runtime(id: ThreadId): ThreadRuntime {
    const runtime = this.#runtimes.get(id) ?? this.#needs.newRuntime(this.#needs.store.threads.get(id))
    this.#runtimes.set(id, runtime)
    return runtime
  }

  /** Of the threads that this process has worked on. */
  get runtimes(): ReadonlyMap<ThreadId, ThreadRuntime> {
    return this.#runtimes
  }

  isRunning(id: ThreadId): boolean {
    return this.#running.has(id)
  }

  /** It has a turn or a command running here. */
  isBusy(id: ThreadId): boolean {
    return this.#running.has(id) || Boolean(this.#runtimes.get(id)?.commands.live.length)
  }

  /** Throws unless the thread's model can be used. */
  async checkModel(thread: Thread): Promise<void> {
    await this.#needs.configure(thread)
  }

  async #readyFolder(thread: Thread): Promise<void> {
    await this.#needs.worktrees.ready(thread)
    await checkFolder(this.#needs.permissions, thread)
  }

  /** Runs work on a thread's folder during which no turn may start. */
  async alone<Result>(id: ThreadId, work: () => Promise<Result>): Promise<Result> {
    if (this.#running.has(id) || this.#needs.store.threads.get(id).state === 'running') throw new Refusal(BUSY)
    const done = work().finally(() => this.#running.delete(id))
    this.#running.set(id, { controller: new AbortController(), over: done.catch(() => {}), alone: true })
    return done
  }

  /** For a message that waited. Nobody may be looking by now, so it never ends a command. */
  async #startPlanning(id: ThreadId): Promise<void> {
    const [running] = await endedByMode(this.#needs, this.#runtimes, id, { planning: true })
    if (running) throw new Refusal(`Plan mode would end a command that is still running: ${running.slice(0, 200)}`)
    await setMode(this.#needs, this.#runtimes, id, { planning: true })
  }

  async #inputOf({ thread }: ThreadRuntime, request: Request): Promise<TurnInput> {
    if (request.kind === 'queued' && this.#needs.store.queue.get(request.id).when === 'plan')
      await this.#startPlanning(thread.id)
    if (request.kind !== 'message') return request
    const text = checkMessage(request.text, request.attachments)
    const attachments = await this.#needs.attachments.forMessage(thread.id, request.attachments)
    if (request.worktree && !thread.worktree) {
      if (thread.state !== 'new') throw new Refusal('Only a new thread can move to a worktree.')
      const secrets = this.#needs.secrets.of(thread.id)
      // A turn that cannot start should leave no worktree.
      await Promise.all([this.#readyFolder(thread), this.checkModel(thread), secrets.refresh()])
      const name = thread.title === UNTITLED ? titleFrom(secrets.hide(text)) : thread.title
      this.#needs.feed.updateThread(thread.id, await this.#needs.worktrees.create(thread, name, request.worktree))
    }
    return { kind: 'message', text, attachments, facts: request.facts }
  }

  /** Ends a turn of which only the checks are left, as completed. False if there is no such turn. */
  async cancelChecks(id: ThreadId): Promise<boolean> {
    const cancel = this.#runtimes.get(id)?.cancelChecks
    if (!cancel) return false
    cancel()
    await this.#running.get(id)?.over
    return true
  }

  /** Returns once the message is stored. */
  async start(id: ThreadId, request: Request): Promise<{ ended: Promise<Turn> }> {
    if (request.kind === 'message' && this.#runtimes.get(id)?.cancelChecks) {
      checkMessage(request.text, request.attachments)
      await this.cancelChecks(id)
    }
    if (this.#closing) throw new Refusal('Warrant is closing.')
    if (this.#running.has(id)) throw new Refusal(BUSY)
    this.#needs.recovery.run()
    const runtime = this.runtime(id)
    const controller = new AbortController()
    // Each command of the turn listens for as long as it lives.
    setMaxListeners(0, controller.signal)

    const release = (): void => {
      if (this.#running.get(id)?.controller === controller) this.#running.delete(id)
    }

    const held = this.#needs.store.queue.of(id)
    const begun = Promise.withResolvers<void>()
    const run = async (): Promise<Turn> => {
      const input = await this.#inputOf(runtime, request)
      await this.#readyFolder(runtime.thread)
      return this.#needs.runTurn(runtime, input, { signal: controller.signal, onBegin: begun.resolve, onEnd: release })
    }
    const ended = runtime.commands.keepingSandbox(run).finally(release)
    this.#running.set(id, { controller, over: ended.then((turn) => this.#sendNext(id, turn, held)).catch(() => {}) })
    await Promise.race([begun.promise, ended])
    return { ended }
  }

  /**
   * After any other ending the user decides what the queue should do. Checks that are run meanwhile release only
   * what was sent during them: the rest was `held` before.
   */
  async #sendNext(threadId: ThreadId, { id: turnId, status }: Turn, held: QueuedMessage[]): Promise<void> {
    const { store, timeline, attended } = this.#needs
    if (status !== 'completed' || !attended || this.#closing) return
    const finished = store.threads.get(threadId).state === 'completed'
    const next = store.queue.of(threadId).find(({ id }) => finished || !held.some((each) => each.id === id))
    if (!next) return
    await this.start(threadId, { kind: 'queued', id: next.id }).catch((error: unknown) => {
      this.#needs.queue.holdSteers(threadId)
      timeline.notice({ threadId, turnId }, 'warning', `The queued message is still waiting. ${messageOf(error)}`)
    })
  }

  async queue(id: ThreadId, when: QueuedMessage['when'], text: string, ids: AttachmentId[] = []): Promise<void> {
    const attachments = await this.#needs.attachments.forMessage(id, ids)
    checkMessage(text, attachments)
    await this.cancelChecks(id)
    // No turn's end would send it.
    while (this.#running.get(id)?.alone) await this.#running.get(id)?.over
    if (when === 'plan' && !this.#running.has(id)) await this.#startPlanning(id)
    if (this.#running.has(id))
      this.#needs.queue.add(id, when, { text: this.#needs.secrets.of(id).hide(text), attachments })
    else await this.start(id, { kind: 'message', text, attachments: ids })
  }

  /** Its children stop with it. */
  async stop(id: ThreadId, status: Halt['status'] = 'stopped'): Promise<void> {
    const running = this.#running.get(id)
    if (!running && this.#needs.store.threads.get(id).state === 'running') {
      this.#needs.recovery.run()
      if (this.#needs.store.threads.get(id).state === 'running')
        throw new Refusal('Another Warrant process is running this turn. Stop it there.')
    }
    running?.controller.abort(new Halt(status))
    const { threads } = this.#needs.store
    const below = threads.familyOf(threads.get(id)).filter((each) => each.id !== id && this.#running.has(each.id))
    await Promise.all([running?.over, ...below.map((child) => this.stop(child.id, status))])
    if (running) this.runtime(id).later(this.#needs.mcp.release(id))
  }

  /** Stops the thread, and ends all that it has running: commands, shells and servers. */
  async vacate(id: ThreadId): Promise<void> {
    const { terminals } = this.#needs
    await this.stop(id)
    await this.#runtimes.get(id)?.close()
    this.#runtimes.delete(id)
    await Promise.all(terminals.listedIn(id).map(async (terminal) => terminals.find(terminal.id)?.kill()))
  }

  async close(): Promise<void> {
    this.#closing = true
    await Promise.all(
      [...this.#running.keys()].map(async (id) => (await this.cancelChecks(id)) || this.stop(id, 'interrupted')),
    )
    await Promise.all([...this.#runtimes.values()].map((runtime) => runtime.close()))
  }
}
