import type { Frame, ThreadEvent, Topic } from '../../shared/events.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Terminal } from '../terminals/terminal.ts'
import type { Engine } from './engine.ts'
import { desktopOf } from './host.ts'

export type Event = Frame['event']

export interface Source {
  /** The events that bring a client up to this instant. */
  snapshot(): Event[]
  /** Returns the function that stops listening. */
  listen(send: (event: Event) => void): () => void
}

const TERMINAL_BATCH_MS = 8

function appSource({ feed, overview }: Engine): Source {
  return {
    snapshot: () => [{ type: 'app/snapshot', state: overview.snapshot() }],
    listen(send) {
      feed.on('app', send)
      return () => feed.off('app', send)
    },
  }
}

function threadSource({ store, feed, timeline, sandbox, liveFiles, threads }: Engine, threadId: ThreadId): Source {
  return {
    snapshot: () => [
      {
        type: 'thread/snapshot',
        state: {
          ...timeline.page(threadId),
          terminals: sandbox.terminals.listedIn(threadId),
          queue: store.queue.of(threadId),
          checking: threads.runtimes.get(threadId)?.checking?.progress ?? null,
          notes: store.notes.of(store.threads.get(threadId)),
          changesVersion: Date.now(),
          steps: Date.now(),
        },
      },
    ],
    listen(send) {
      const listener = (id: ThreadId, event: ThreadEvent): void => {
        if (id === threadId) send(event)
      }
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
      engine.recovery.beforeReading()
      await engine.overview.refresh()
      engine.overview.lookAtFiles().catch(console.error)
      return appSource(engine)
    case 'thread': {
      engine.recovery.beforeReading()
      // Another process may have moved the thread on.
      engine.feed.app({ type: 'thread/changed', thread: engine.store.threads.get(topic.threadId) })
      engine.overview.lookForFolders()
      engine.receipts.complete(topic.threadId).catch(console.error)
      return threadSource(engine, topic.threadId)
    }
    case 'desktop':
      return desktopOf(engine.host).requests
    case 'terminal':
      return terminalSource(engine.sandbox.terminals.get(topic.terminalId))
  }
}
