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
class Subscription {
  readonly #id: string
  readonly #source: Source
  readonly #deliver: (frame: Frame) => void
  readonly close: () => void
  #unacknowledged: { seq: number; size: number }[] = []
  #behind = 0
  #seq = 0
  #skipped = false

  constructor(id: string, source: Source, deliver: (frame: Frame) => void) {
    this.#id = id
    this.#source = source
    this.#deliver = deliver
    this.#sendSnapshot()
    this.close = source.listen((event) => {
      this.#skipped ||= this.#behind > WINDOW
      if (!this.#skipped) this.#send(event, JSON.stringify(event).length)
    })
  }

  #sendSnapshot(): void {
    for (const event of this.#source.snapshot()) this.#send(event, 0)
  }

  #send(event: Event, size: number): void {
    const seq = this.#seq++
    this.#unacknowledged.push({ seq, size })
    this.#behind += size
    this.#deliver({ subscription: this.#id, seq, event })
  }

  acknowledge(seq: number): void {
    this.#unacknowledged = this.#unacknowledged.filter((frame) => frame.seq > seq)
    this.#behind = this.#unacknowledged.reduce((sum, { size }) => sum + size, 0)
    if (!this.#skipped || this.#unacknowledged.length > 0) return
    this.#skipped = false
    this.#sendSnapshot()
  }
}

/** One client's subscriptions. */
export class Subscriptions {
  readonly #deliver: (frame: Frame) => void
  /** Null while its source is being found. */
  readonly #open = new Map<string, Subscription | null>()

  constructor(deliver: (frame: Frame) => void) {
    this.#deliver = deliver
  }

  async open(id: string, findSource: () => Promise<Source>): Promise<void> {
    if (this.#open.has(id)) throw new Refusal(`The subscription ${id} is open already.`)
    if (this.#open.size >= MAX_SUBSCRIPTIONS) throw new Refusal(`A client may have ${MAX_SUBSCRIPTIONS} subscriptions.`)
    this.#open.set(id, null)
    try {
      const source = await findSource()
      if (this.#open.get(id) === null) this.#open.set(id, new Subscription(id, source, this.#deliver))
    } catch (error) {
      this.#open.delete(id)
      throw error
    }
  }

  acknowledge(id: string, seq: number): void {
    this.#open.get(id)?.acknowledge(seq)
  }

  close(id: string): void {
    this.#open.get(id)?.close()
    this.#open.delete(id)
  }

  closeAll(): void {
    for (const id of this.#open.keys()) this.close(id)
  }
}
