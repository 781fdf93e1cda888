import type { ItemPage } from '../../shared/events.ts'
import { newId, ItemId, type ThreadId, type TurnId } from '../../shared/ids.ts'
import type { Item, ItemStatus, ItemBody } from '../../shared/items.ts'
import { limits } from '../../shared/limits.ts'
import { withDelta } from '../../shared/reducers.ts'
import { tailOf } from '../../shared/text.ts'
import type { Secrets } from '../secrets/secrets.ts'
import type { Store } from '../store/store.ts'
import type { LiveItem } from '../tools/tool.ts'

const PUBLISH_MS = 40
/** Text that comes faster than anyone reads is sent less often. */
const FLOOD_CHARS = 8192
const FLOOD_MS = 250
const SAVE_MS = 1000

export interface Place {
  threadId: ThreadId
  turnId: TurnId
  /** The history entry of the tool call that the item shows. */
  call?: number
}

interface Streaming {
  threadId: ThreadId
  item: Item
  /** Text that subscribers have not had yet. */
  pending: string
  quietUntil: number
}

/** A thread's items, without secret values. Text streams to subscribers in batches, and to the item's one row about once a second. */
export function createTimeline(store: Store, secrets: Secrets) {
  const streaming = new Map<ItemId, Streaming>()
  const unsaved = new Set<Streaming>()
  let publishing: NodeJS.Timeout | undefined
  let saving: NodeJS.Timeout | undefined

  const hidden = (threadId: ThreadId, item: Item): Item => ({ ...item, body: secrets.of(threadId).hideIn(item.body) })

  function add({ threadId, turnId, call }: Place, body: ItemBody, status: ItemStatus = 'completed'): Item {
    const added = { id: newId(ItemId), turnId, status, body: secrets.of(threadId).hideIn(body) }
    const item = store.items.add(threadId, added, call ?? null)
    store.feed.thread(threadId, { type: 'item/changed', item })
    return item
  }

  function notice(place: Place, level: 'info' | 'warning', text: string): void {
    add(place, { type: 'notice', level, text })
  }

  /** Shows in the thread's latest turn, if it has one. */
  function warn(threadId: ThreadId, text: string): void {
    const turn = store.turns.latest(threadId)
    if (turn) notice({ threadId, turnId: turn.id }, 'warning', text)
  }

  function save(threadId: ThreadId, changed: Item): void {
    const item = hidden(threadId, changed)
    store.items.save(item)
    store.feed.thread(threadId, { type: 'item/changed', item })
  }

  function start<Body extends ItemBody>(place: Place, body: Body): LiveItem<Body> {
    const item = add(place, body, 'in_progress')
    const live: Streaming = { threadId: place.threadId, item, pending: '', quietUntil: 0 }
    const { id, position } = item
    streaming.set(id, live)
    return {
      id,
      position,
      append(text) {
        if (!streaming.has(id)) return
        live.pending += text
        // One character more than is shown, so that the reducer sees that there was a cut.
        if (body.type === 'command_execution') live.pending = tailOf(live.pending, limits.shownOutputChars + 2)
        publishing ??= setTimeout(publish, PUBLISH_MS)
      },
      finish(status, changes) {
        if (!streaming.delete(id)) return
        unsaved.delete(live)
        const whole = Object.assign({}, withDelta(live.item.body, live.pending), changes)
        save(place.threadId, { ...live.item, status, body: whole })
      },
    }
  }

  /** Marks a turn's open items as interrupted, unless something here is still writing them. */
  function closeAbandoned(threadId: ThreadId, turnId: TurnId): void {
    for (const item of store.items.openIn(turnId))
      if (!streaming.has(item.id)) save(threadId, { ...item, status: 'interrupted' })
  }

  function publish(): void {
    publishing = undefined
    const now = performance.now()
    for (const live of streaming.values()) {
      const text = live.pending
      if (text === '') continue
      if (now < live.quietUntil) {
        publishing ??= setTimeout(publish, PUBLISH_MS)
        continue
      }
      if (text.length > FLOOD_CHARS) live.quietUntil = now + FLOOD_MS
      live.item = { ...live.item, body: withDelta(live.item.body, text) }
      live.pending = ''
      unsaved.add(live)
      // A fault here meets the item's last write too, and fails the turn there.
      saving ??= setTimeout(() => void saveProgress().catch(() => {}), SAVE_MS)
      store.feed.thread(live.threadId, { type: 'item/delta', itemId: live.item.id, text })
    }
  }

  async function saveProgress(): Promise<void> {
    saving = undefined
    const due = [...unsaved].map(({ threadId, item }) => ({ threadId, item }))
    unsaved.clear()
    // A running command may have printed from a file that it has only just made.
    const printing = due.flatMap(({ threadId, item }) => (item.body.type === 'command_execution' ? threadId : []))
    await Promise.all([...new Set(printing)].map((id) => secrets.of(id).refresh()))
    store.transaction(() => {
      for (const { threadId, item } of due) if (streaming.has(item.id)) store.items.save(hidden(threadId, item))
    })
  }

  /** The items before a position, or the latest, with the text that subscribers have had so far. */
  function page(threadId: ThreadId, before?: number, count: number = limits.itemsPerPage): ItemPage {
    const found = store.items.before(threadId, before ?? Number.MAX_SAFE_INTEGER, count + 1)
    const hasEarlier = found.length > count
    const items = found.slice(-count).map((item) => streaming.get(item.id)?.item ?? item)
    const first = hasEarlier ? (items[0]?.turnId ?? null) : null
    const last = before === undefined ? null : (items.at(-1)?.turnId ?? null)
    return { items, hasEarlier, turns: store.turns.between(threadId, first, last) }
  }

  return { add, notice, warn, start, closeAbandoned, page, close: () => [publishing, saving].forEach(clearTimeout) }
}

export type Timeline = ReturnType<typeof createTimeline>
