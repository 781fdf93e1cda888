import { setMaxListeners } from 'node:events'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Params } from '../../shared/methods.ts'
import type { Thread, QueuedMessage, Turn } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import { checkMessage } from '../store/queue.ts'
import type { Store } from '../store/store.ts'
import { createEnforcement } from './enforcement.ts'
import type { Recovery } from './recovery.ts'
import type { ThreadRuntime } from './runtime.ts'
import type { Timeline } from './timeline.ts'
import { BUSY, type TurnInput, Halt, type RunTurn } from './turn-input.ts'

interface Running {
  controller: AbortController
  over: Promise<unknown>
  /** It is work on the thread's folder, and no turn. */
  alone?: true
}

/** Starts and stops turns. Each thread runs at most one, and none waits for another's. */
export function createThreads(
  store: Store,
  timeline: Timeline,
  permissions: Permissions,
  recovery: Recovery,
  newRuntime: (thread: Thread) => ThreadRuntime,
  runTurn: RunTurn,
  attended: boolean,
) {
  /** Of the threads that this process has worked on. */
  const runtimes = new Map<ThreadId, ThreadRuntime>()
  const running = new Map<ThreadId, Running>()
  const enforcement = createEnforcement(store, permissions, runtimes, (id) => running.has(id) && stop(id))
  let closing = false
  store.feed.on('app', (event) => event.type === 'thread/deleted' && runtimes.delete(event.threadId))

  const runsAnywhere = (id: ThreadId): boolean => store.threads.get(id).state === 'running'

  /** It has a turn or a command running here. */
  const isBusy = (id: ThreadId): boolean => running.has(id) || Boolean(runtimes.get(id)?.commands.live.length)

  function runtime(id: ThreadId): ThreadRuntime {
    const found = runtimes.get(id) ?? newRuntime(store.threads.get(id))
    runtimes.set(id, found)
    return found
  }

  /** Runs work on a thread's folder during which no turn may start. */
  async function alone<Result>(id: ThreadId, work: () => Promise<Result>): Promise<Result> {
    if (running.has(id) || runsAnywhere(id)) throw new Refusal(BUSY)
    const done = work().finally(() => running.delete(id))
    running.set(id, { controller: new AbortController(), over: done.catch(() => {}), alone: true })
    return done
  }

  /** Ends a turn of which only the checks are left, as completed. False if there is no such turn. */
  async function cancelChecks(id: ThreadId): Promise<boolean> {
    const cancel = runtimes.get(id)?.cancelChecks
    if (!cancel) return false
    cancel()
    await running.get(id)?.over
    return true
  }

  /** Returns once the message is stored. */
  async function start(id: ThreadId, input: TurnInput): Promise<{ ended: Promise<Turn> }> {
    if (input.kind === 'message' && runtimes.get(id)?.cancelChecks) {
      checkMessage(input.text, input.attachments)
      await cancelChecks(id)
    }
    if (closing) throw new Refusal('Warrant is closing.')
    if (running.has(id)) throw new Refusal(BUSY)
    recovery.run()
    const own = runtime(id)
    const controller = new AbortController()
    // Each command of the turn listens for as long as it lives.
    setMaxListeners(0, controller.signal)

    function release(): void {
      if (running.get(id)?.controller === controller) running.delete(id)
    }

    const held = store.queue.of(id)
    const begun = Promise.withResolvers<void>()
    async function run(): Promise<Turn> {
      await enforcement.holdToSettings(id)
      if (input.kind === 'queued' && store.queue.get(input.id).when === 'plan') await enforcement.startPlanning(id)
      return runTurn(own, input, { signal: controller.signal, onBegin: begun.resolve, onEnd: release })
    }
    const ended = own.commands.keepingSandbox(run).finally(release)
    running.set(id, { controller, over: ended.then((turn) => sendNext(id, turn, held)).catch(() => {}) })
    await Promise.race([begun.promise, ended])
    return { ended }
  }

  /**
   * After any other ending the user decides what the queue should do. Checks that are run meanwhile release only
   * what was sent during them: the rest was `held` before.
   */
  async function sendNext(threadId: ThreadId, { id: turnId, status }: Turn, held: QueuedMessage[]): Promise<void> {
    if (status !== 'completed' || !attended || closing) return
    const finished = store.threads.get(threadId).state === 'completed'
    const next = store.queue.of(threadId).find(({ id }) => finished || !held.some((each) => each.id === id))
    if (!next) return
    await start(threadId, { kind: 'queued', id: next.id }).catch((error: unknown) => {
      store.queue.holdSteers(threadId)
      timeline.notice({ threadId, turnId }, 'warning', `The queued message is still waiting. ${messageOf(error)}`)
    })
  }

  async function queue({ threadId: id, when, text, attachments: ids }: Params<'queue/add'>): Promise<void> {
    const attachments = await runtime(id).attachments.forMessage(ids)
    checkMessage(text, attachments)
    await cancelChecks(id)
    // No turn's end would send it.
    while (running.get(id)?.alone) await running.get(id)?.over
    if (when === 'plan' && !running.has(id)) await enforcement.startPlanning(id)
    if (running.has(id)) store.queue.add(id, when, { text: runtime(id).secrets.hide(text), attachments })
    else await start(id, { kind: 'message', text, attachments: ids })
  }

  /** Its children stop with it. */
  async function stop(id: ThreadId, status: Halt['status'] = 'stopped'): Promise<void> {
    const turn = running.get(id)
    if (!turn && runsAnywhere(id)) {
      recovery.run()
      if (runsAnywhere(id)) throw new Refusal('Another Warrant process is running this turn. Stop it there.')
    }
    turn?.controller.abort(new Halt(status))
    const below = store.threads.familyOf(store.threads.get(id)).filter((each) => each.id !== id && running.has(each.id))
    await Promise.all([turn?.over, ...below.map((child) => stop(child.id, status))])
    if (turn) runtime(id).later(runtime(id).releaseServers())
  }

  /** Stops the thread, and ends its commands and servers. */
  async function unload(id: ThreadId): Promise<void> {
    await stop(id)
    await runtimes.get(id)?.close()
    runtimes.delete(id)
  }

  async function close(): Promise<void> {
    closing = true
    await Promise.all([...running.keys()].map(async (id) => (await cancelChecks(id)) || stop(id, 'interrupted')))
    await Promise.all([...runtimes.values()].map((each) => each.close()))
  }

  return { runtimes, runtime, enforcement, isBusy, alone, start, queue, cancelChecks, stop, unload, close }
}

export type Threads = ReturnType<typeof createThreads>
