import type { AppEvent, AppState, ItemPage, ThreadEvent, ThreadState } from './events.ts'
import type { ItemBody } from './items.ts'
import { limits } from './limits.ts'
import { tailOf } from './text.ts'
import type { Thread } from './threads.ts'

function upsert<Entry extends { id: string }>(entries: Entry[], entry: Entry): Entry[] {
  const index = entries.findLastIndex(({ id }) => id === entry.id)
  return index < 0 ? [...entries, entry] : entries.with(index, entry)
}

export function withDelta<Body extends ItemBody>(body: Body, text: string): Body {
  if (body.type === 'agent_message' || body.type === 'reasoning') return { ...body, text: body.text + text }
  if (body.type !== 'command_execution') return body
  const whole = body.output + text
  const output = tailOf(whole, limits.shownOutputChars)
  return { ...body, output, outputCut: body.outputCut || output.length < whole.length }
}

/** Of a thread that is there twice, the later entry stays. */
export const latestFirst = (threads: Thread[]): Thread[] =>
  [...new Map(threads.map((thread) => [thread.id, thread])).values()].toSorted((a, b) => b.updatedAt - a.updatedAt)

export function withThreads(state: AppState, threads: Thread[]): AppState {
  return { ...state, threads: latestFirst([...state.threads, ...threads]) }
}

export function withEarlierItems(state: ThreadState, page: ItemPage): ThreadState {
  const first = state.items[0]?.position ?? Infinity
  return {
    ...state,
    items: [...page.items.filter(({ position }) => position < first), ...state.items],
    turns: [...new Map([...page.turns, ...state.turns].map((turn) => [turn.id, turn])).values()],
    hasEarlier: page.hasEarlier,
  }
}

export function reduceApp(state: AppState, event: AppEvent): AppState {
  switch (event.type) {
    case 'app/snapshot':
      return event.state
    case 'app/changed':
      return { ...state, ...event.changes }
    case 'thread/changed':
      return withThreads(state, [event.thread])
    case 'thread/deleted':
      return { ...state, threads: state.threads.filter(({ id }) => id !== event.threadId) }
  }
}

export function reduceThread(state: ThreadState, event: ThreadEvent): ThreadState {
  switch (event.type) {
    case 'thread/snapshot':
      return event.state
    case 'turn/changed':
      return { ...state, turns: upsert(state.turns, event.turn) }
    case 'item/changed': {
      const onUnloadedPage = event.item.position < (state.items[0]?.position ?? 0)
      return onUnloadedPage ? state : { ...state, items: upsert(state.items, event.item) }
    }
    case 'item/delta': {
      const item = state.items.findLast(({ id }) => id === event.itemId)
      return item
        ? { ...state, items: upsert(state.items, { ...item, body: withDelta(item.body, event.text) }) }
        : state
    }
    case 'changes/outdated':
      return { ...state, changesVersion: state.changesVersion + 1 }
    case 'step/changed':
      return { ...state, steps: state.steps + 1 }
    case 'checks/changed':
      return { ...state, checking: event.checking }
    case 'queue/changed':
      return { ...state, queue: event.queue }
    case 'notes/changed':
      return { ...state, notes: event.notes }
    case 'terminals/changed':
      return { ...state, terminals: event.terminals }
  }
}
