import { Refusal } from '../../shared/errors.ts'
import type { Frame } from '../../shared/events.ts'

export type Event = Frame['event']

export interface Source {
  /** The events that bring a client up to this instant. */
  snapshot(): Event[]
  /** Returns the function that stops listening. */
  listen(send: (event: Event) => void): () => void
}

/** How many characters a client may be behind before frames are skipped. */
const WINDOW = 1024 * 1024
const MAX_SUBSCRIPTIONS = 256

/** Sends one topic to one client. A slow client costs no memory: it misses frames, and then gets a new snapshot. */
function subscribe(subscription: string, source: Source, deliver: (frame: Frame) => void) {
  let unacknowledged: { seq: number; size: number }[] = []
  let behind = 0
  let next = 0
  let skipped = false

  function send(event: Event, size = 0): void {
    const seq = next++
    unacknowledged.push({ seq, size })
    behind += size
    deliver({ subscription, seq, event })
  }

  function acknowledge(seq: number): void {
    unacknowledged = unacknowledged.filter((frame) => frame.seq > seq)
    behind = unacknowledged.reduce((sum, { size }) => sum + size, 0)
    if (!skipped || unacknowledged.length > 0) return
    skipped = false
    for (const event of source.snapshot()) send(event)
  }

  for (const event of source.snapshot()) send(event)
  const close = source.listen((event) => {
    skipped ||= behind > WINDOW
    if (!skipped) send(event, JSON.stringify(event).length)
  })
  return { acknowledge, close }
}

/** One client's subscriptions. */
export function createSubscriptions(deliver: (frame: Frame) => void) {
  /** Null while its source is being found. */
  const all = new Map<string, ReturnType<typeof subscribe> | null>()

  async function open(id: string, findSource: () => Promise<Source>): Promise<void> {
    if (all.has(id)) throw new Refusal(`The subscription ${id} is open already.`)
    if (all.size >= MAX_SUBSCRIPTIONS) throw new Refusal(`A client may have ${MAX_SUBSCRIPTIONS} subscriptions.`)
    all.set(id, null)
    try {
      const source = await findSource()
      if (all.get(id) === null) all.set(id, subscribe(id, source, deliver))
    } catch (error) {
      all.delete(id)
      throw error
    }
  }

  function close(id: string): void {
    all.get(id)?.close()
    all.delete(id)
  }

  const acknowledge = (id: string, seq: number): void => all.get(id)?.acknowledge(seq)
  return { open, acknowledge, close, closeAll: () => [...all.keys()].forEach(close) }
}

export type Subscriptions = ReturnType<typeof createSubscriptions>
