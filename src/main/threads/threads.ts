import { setMaxListeners } from 'node:events'
import type { Mode, Rule } from '../../shared/access.ts'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { newId, ThreadId } from '../../shared/ids.ts'
import { NO_USAGE } from '../../shared/models.ts'
import type { Project, QueuedMessage, Thread, Turn } from '../../shared/threads.ts'
import type { Host } from '../access/permissions.ts'
import { readCommand } from '../access/shell/read.ts'
import { deniedBy } from '../access/shell/rules.ts'
import { covers } from '../sandbox/policy.ts'
import type { Equipment } from './model-work.ts'
import { checkMessage, enqueue } from './queue.ts'
import { beginTurn, BUSY, Halt, runTurn, type TurnInput } from './turn.ts'
import { Workbench, type Services } from './workbench.ts'

/** Finds the model and settings for a turn, or throws a Refusal that says what is missing. */
export type Equip = (project: Project, thread: Thread) => Promise<Equipment>

interface Running {
  controller: AbortController
  over: Promise<unknown>
}

/** Starts and stops turns. Each thread runs at most one, and none waits for another's. */
export class Threads {
  readonly #services: Services
  readonly #equip: Equip
  readonly #benches = new Map<ThreadId, Workbench>()
  readonly #running = new Map<ThreadId, Running>()
  #closing = false

  constructor(services: Services, equip: Equip) {
    this.#services = services
    this.#equip = equip
  }

  create(project: Project, cwd = project.path, mode = project.mode): Thread {
    const id = newId(ThreadId)
    const thread: Thread = {
      id,
      projectId: project.id,
      title: 'New thread',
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
    }
    this.#services.store.threads.save(thread)
    this.#services.feed.app({ type: 'thread/changed', thread })
    return thread
  }

  bench(id: ThreadId): Workbench {
    const bench = this.#benches.get(id) ?? new Workbench(this.#services, this.#services.store.threads.get(id))
    this.#benches.set(id, bench)
    return bench
  }

  /** It has a turn or a command running here. */
  isBusy(id: ThreadId): boolean {
    return this.#running.has(id) || Boolean(this.#benches.get(id)?.commands.live.length)
  }

  /** Returns once the message is stored. */
  async start(id: ThreadId, given: TurnInput): Promise<{ ended: Promise<Turn> }> {
    const input = given.kind === 'message' ? { ...given, text: checkMessage(given.text) } : given
    if (this.#closing) throw new Refusal('Warrant is closing.')
    if (this.#running.has(id)) throw new Refusal(BUSY)
    this.#services.recovery.run()
    const bench = this.bench(id)
    const controller = new AbortController()
    // Each command of the turn listens for as long as it lives.
    setMaxListeners(0, controller.signal)

    const release = (): void => {
      if (this.#running.get(id)?.controller === controller) this.#running.delete(id)
    }

    const { thread } = bench
    const equip = () => this.#equip(this.#services.store.projects.get(thread.projectId), thread)
    const prepared = beginTurn(this.#services, bench, input, equip, controller.signal)
    const ended = bench.commands
      .keepingSandbox(() => prepared.then((begun) => runTurn(this.#services, bench, begun, release)))
      .finally(release)
    this.#running.set(id, { controller, over: ended.then((turn) => this.#sendNext(id, turn)).catch(() => {}) })
    await prepared
    return { ended }
  }

  /** After any other ending the user decides what the queue should do. */
  async #sendNext(threadId: ThreadId, { id: turnId }: Turn): Promise<void> {
    const { store, timeline, approvals } = this.#services
    const [next] =
      store.threads.get(threadId).state === 'completed' && approvals.attended && !this.#closing
        ? store.queue.of(threadId)
        : []
    if (!next) return
    await this.start(threadId, { kind: 'queued', id: next.id }).catch((error: unknown) => {
      timeline.add(
        { threadId, turnId },
        { type: 'notice', level: 'warning', text: `The queued message is still waiting: ${messageOf(error)}` },
      )
    })
  }

  async queue(id: ThreadId, when: QueuedMessage['when'], text: string): Promise<void> {
    if (this.#running.has(id)) enqueue(this.#services, id, when, text)
    else await this.start(id, { kind: 'message', text })
  }

  async stop(id: ThreadId, status: Halt['status'] = 'stopped'): Promise<void> {
    const running = this.#running.get(id)
    if (!running && this.#services.store.threads.get(id).state === 'running') {
      this.#services.recovery.run()
      if (this.#services.store.threads.get(id).state === 'running')
        throw new Refusal('Another Warrant process is running this turn. Stop it there.')
    }
    running?.controller.abort(new Halt(status))
    await running?.over
  }

  async setMode(id: ThreadId, mode: Mode): Promise<void> {
    const was = this.#services.store.threads.get(id).mode
    this.#services.feed.updateThread(id, { mode })
    const commands = this.#benches.get(id)?.commands
    const confines = mode !== was && (was === 'full-access' || mode === 'read-only')
    const outside = confines ? (commands?.live.filter(({ facts }) => !facts.policy) ?? []) : []
    await Promise.all([commands?.enforceGrants(), ...outside.map((command) => command.kill('revoked'))])
  }

  /** Ends whatever is using access that is no longer granted. */
  async enforceGrants(): Promise<void> {
    const enforce = async ({ thread, commands }: Workbench): Promise<void> => {
      if (covers(this.#services.permissions.grantsOf(thread), { path: thread.cwd, access: 'read' }))
        return commands.enforceGrants()
      await Promise.all([this.#running.has(thread.id) && this.stop(thread.id), commands.close()])
    }
    await Promise.all([...this.#benches.values()].map(enforce))
  }

  /** Ends the running commands that a rule let through. */
  async endAdmittedBy({ projectId, threadId, effect, prefix }: Rule): Promise<void> {
    const benches = [...this.#benches.values()].filter(
      ({ thread }) => thread.projectId === projectId && (threadId ?? thread.id) === thread.id,
    )
    const admitted =
      effect === 'deny' ? [] : benches.flatMap(({ commands }) => commands.live).filter(({ facts }) => facts.byRule)
    for (const command of admitted) {
      if (deniedBy(await readCommand(command.facts.text), [{ effect: 'deny', prefix }])) await command.kill('revoked')
    }
  }

  async disconnect(revoked: Host): Promise<void> {
    await Promise.all([...this.#benches.values()].map((bench) => bench.disconnect(revoked)))
  }

  async close(): Promise<void> {
    this.#closing = true
    await Promise.all([...this.#running.keys()].map((id) => this.stop(id, 'interrupted')))
    await Promise.all([...this.#benches.values()].map((bench) => bench.close()))
  }
}
