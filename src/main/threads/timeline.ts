import type { ItemPage } from '../../shared/events.ts'
import { ItemId, newId, type ThreadId, type TurnId } from '../../shared/ids.ts'
import type { Item, ItemBody, ItemStatus } from '../../shared/items.ts'
import { limits } from '../../shared/limits.ts'
import { withDelta, tailOf } from '../../shared/reducers.ts'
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
export class Timeline {
  readonly #store: Store
  readonly #secrets: Secrets
  readonly #streaming = new Map<ItemId, Streaming>()
  readonly #unsaved = new Set<Streaming>()
  #publishing: NodeJS.Timeout | undefined
  #saving: NodeJS.Timeout | undefined

  constructor(store: Store, secrets: Secrets) {
    this.#secrets = secrets
    this.#store = store
  }

  add({ threadId, turnId, call }: Place, body: ItemBody, status: ItemStatus = 'completed'): Item {
    const added = { id: newId(ItemId), turnId, status, body: this.#secrets.of(threadId).hideIn(body) }
    const item = this.#store.items.add(threadId, added, call ?? null)
    this.#store.feed.thread(threadId, { type: 'item/changed', item })
    return item
  }

  notice(place: Place, level: 'info' | 'warning', text: string): void {
    this.add(place, { type: 'notice', level, text })
  }

  /** Shows in the thread's latest turn, if it has one. */
  warn(threadId: ThreadId, text: string): void {
    const turn = this.#store.turns.latest(threadId)
    if (turn) this.notice({ threadId, turnId: turn.id }, 'warning', text)
  }

  #hidden(threadId: ThreadId, item: Item): Item {
    return { ...item, body: this.#secrets.of(threadId).hideIn(item.body) }
  }

  #save(threadId: ThreadId, changed: Item): void {
    const item = this.#hidden(threadId, changed)
    this.#store.items.save(item)
    this.#store.feed.thread(threadId, { type: 'item/changed', item })
  }

  start<Body extends ItemBody>(place: Place, body: Body): LiveItem<Body> {
    const item = this.add(place, body, 'in_progress')
    const live: Streaming = { threadId: place.threadId, item, pending: '', quietUntil: 0 }
    const { id, position } = item
    this.#streaming.set(id, live)
    return {
      id,
      position,
      append: (text) => {
        if (!this.#streaming.has(id)) return
        live.pending += text
        // One character more than is shown, so that the reducer sees that there was a cut.
        if (body.type === 'command_execution') live.pending = tailOf(live.pending, limits.shownOutputChars + 2)
        this.#publishSoon()
      },
      finish: (status, changes) => {
        if (!this.#streaming.delete(id)) return
        this.#unsaved.delete(live)
        const whole = Object.assign({}, withDelta(live.item.body, live.pending), changes)
        this.#save(place.threadId, { ...live.item, status, body: whole })
      },
    }
  }

  /** Marks a turn's open items as interrupted, unless something here is still writing them. */
  closeAbandoned(threadId: ThreadId, turnId: TurnId): void {
    for (const item of this.#store.items.openIn(turnId)) {
      if (!this.#streaming.has(item.id)) this.#save(threadId, { ...item, status: 'interrupted' })
    }
  }

  #publishSoon(): void {
    this.#publishing ??= setTimeout(() => this.#publish(), PUBLISH_MS)
  }

  #publish(): void {
    this.#publishing = undefined
    const now = performance.now()
    for (const live of this.#streaming.values()) {
      const text = live.pending
      if (text === '') continue
      if (now < live.quietUntil) {
        this.#publishSoon()
        continue
      }
      if (text.length > FLOOD_CHARS) live.quietUntil = now + FLOOD_MS
      live.item = { ...live.item, body: withDelta(live.item.body, text) }
      live.pending = ''
      this.#unsaved.add(live)
      this.#saving ??= setTimeout(() => void this.#saveProgress(), SAVE_MS)
      this.#store.feed.thread(live.threadId, { type: 'item/delta', itemId: live.item.id, text })
    }
  }

  async #saveProgress(): Promise<void> {
    this.#saving = undefined
    const due = [...this.#unsaved].map(({ threadId, item }) => ({ threadId, item }))
    this.#unsaved.clear()
    try {
      // A running command may have printed from a file that it has only just made.
      const printing = due.filter(({ item }) => item.body.type === 'command_execution')
      const threads = new Set(printing.map(({ threadId }) => threadId))
      await Promise.all([...threads].map((id) => this.#secrets.of(id).refresh()))
      this.#store.transaction(() => {
        for (const { threadId, item } of due)
          if (this.#streaming.has(item.id)) this.#store.items.save(this.#hidden(threadId, item))
      })
    } catch {
      // The same fault meets the item's last write, and fails the turn there.
    }
  }

  /** The items before a position, or the latest, with the text that subscribers have had so far. */
  page(threadId: ThreadId, before?: number, count: number = limits.itemsPerPage): ItemPage {
    const found = this.#store.items.before(threadId, before ?? Number.MAX_SAFE_INTEGER, count + 1)
    const hasEarlier = found.length > count
    const items = found.slice(-count).map((item) => this.#streaming.get(item.id)?.item ?? item)
    const first = hasEarlier ? (items[0]?.turnId ?? null) : null
    const last = before === undefined ? null : (items.at(-1)?.turnId ?? null)
    return { items, hasEarlier, turns: this.#store.turns.between(threadId, first, last) }
  }

  close(): void {
    clearTimeout(this.#publishing)
    clearTimeout(this.#saving)
  }
}
