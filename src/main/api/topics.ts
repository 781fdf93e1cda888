import type { ThreadEvent, Topic, ThreadState } from '../../shared/events.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Store } from '../store/store.ts'
import type { Terminal } from '../terminals/terminal.ts'
import type { Engine } from './engine.ts'
import { desktopOf } from './host.ts'
import type { Source, Event } from './subscriptions.ts'

const TERMINAL_BATCH_MS = 8

async function appSource({ store: { feed }, overview, recovery }: Engine): Promise<Source> {
  recovery.beforeReading()
  await overview.refresh()
  overview.lookAtFiles().catch(console.error)
  return {
    snapshot: () => [overview.snapshot()],
    listen(send) {
      feed.on('app', send)
      return () => feed.off('app', send)
    },
  }
}

function threadSource(engine: Engine, threadId: ThreadId): Source {
  const { store, timeline, sandbox, liveFiles, threads, recovery, overview, receipts } = engine
  const { feed } = store
  recovery.beforeReading()
  // Another process may have moved the thread on.
  feed.app({ type: 'thread/changed', thread: store.threads.get(threadId) })
  overview.lookForFolders()
  receipts.complete(threadId).catch(console.error)
  const stateNow = (): ThreadState => ({
    ...timeline.page(threadId),
    terminals: sandbox.terminals.listedIn(threadId),
    queue: store.queue.of(threadId),
    checking: threads.runtimes.get(threadId)?.checking?.progress ?? null,
    notes: store.notes.of(store.threads.get(threadId)),
    changesVersion: Date.now(),
    steps: Date.now(),
  })
  return {
    snapshot: () => [{ type: 'thread/snapshot', state: stateNow() }],
    listen(send) {
      const listener = (id: ThreadId, event: ThreadEvent) => id === threadId && send(event)
      const onNotes = (): void => {
        const thread = store.threads.find(threadId)
        if (thread) send({ type: 'notes/changed', notes: store.notes.of(thread) })
      }
      feed.on('thread', listener).on('notes', onNotes)
      const hide = liveFiles.show(threadId)
      return () => {
        feed.off('thread', listener).off('notes', onNotes)
        hide()
      }
    },
  }
}

function runningSource({ feed, turns, instances }: Store): Source {
  const own = turns.open().filter(({ status, instance }) => status === 'running' && instance === instances.self)
  const running = new Set(own.map(({ id }) => id))
  const count = (): Event => ({ type: 'running/snapshot', turns: running.size })
  return {
    snapshot: () => [count()],
    listen(send) {
      function listener(_threadId: ThreadId, event: ThreadEvent): void {
        if (event.type !== 'turn/changed' || running.has(event.turn.id) === (event.turn.status === 'running')) return
        if (!running.delete(event.turn.id)) running.add(event.turn.id)
        send(count())
      }
      feed.on('thread', listener)
      return () => feed.off('thread', listener)
    },
  }
}

function terminalSource(terminal: Terminal): Source {
  let pending = ''
  return {
    snapshot() {
      pending = ''
      const exit: Event[] = terminal.exitCode === null ? [] : [{ type: 'terminal/exit', exitCode: terminal.exitCode }]
      return [{ type: 'terminal/snapshot', ...terminal.picture() }, ...exit]
    },
    listen(send) {
      let timer: NodeJS.Timeout | undefined
      const flush = (): void => {
        clearTimeout(timer)
        timer = undefined
        const data = pending
        pending = ''
        if (data) send({ type: 'terminal/data', data })
      }
      const onData = (data: string): void => {
        pending += data
        timer ??= setTimeout(flush, TERMINAL_BATCH_MS)
      }
      const onExit = (exitCode: number): void => {
        flush()
        send({ type: 'terminal/exit', exitCode })
      }
      terminal.on('data', onData).on('exit', onExit)
      return () => {
        clearTimeout(timer)
        terminal.off('data', onData).off('exit', onExit)
      }
    },
  }
}

export async function sourceFor(engine: Engine, topic: Topic): Promise<Source> {
  switch (topic.kind) {
    case 'app':
      return appSource(engine)
    case 'thread':
      return threadSource(engine, topic.threadId)
    case 'running':
      return runningSource(engine.store)
    case 'desktop':
      return desktopOf(engine.host).requests
    case 'terminal':
      return terminalSource(engine.sandbox.terminals.get(topic.terminalId))
  }
}
