import type * as z from 'zod'
import type { Frame, Topic } from '../../shared/events.ts'
import type { Params } from '../../shared/methods.ts'
import type { Transport } from '../../shared/transport.ts'

/** A timer rather than an animation frame, which a hidden tab never gets. */
const ACK_MS = 50

interface Follower<Event> {
  /** The frame is acknowledged once this has settled. */
  onEvent(event: Event): void | Promise<void>
  onRefusal(message: string): void
}

interface Subscription extends Follower<Frame['event']> {
  topic: Topic
  id: string
  received: number | null
  handled: number
  ackTimer?: ReturnType<typeof setTimeout>
}

/** Keeps each follower's events whole: after a gap or a lost connection it starts again from a snapshot. */
export class Subscriptions {
  readonly #transport: Transport
  readonly #byId = new Map<string, Subscription>()
  #online = false

  constructor(transport: Transport) {
    this.#transport = transport
    transport.subscribe((frame) => void this.#receive(frame))
  }

  /** Returns the function that stops following. */
  follow<Event>(topic: Topic, schema: z.ZodType<Event>, follower: Follower<Event>): () => void {
    const subscription: Subscription = {
      topic,
      id: '',
      received: null,
      handled: 0,
      onEvent: (event) => follower.onEvent(schema.parse(event)),
      onRefusal: (message) => follower.onRefusal(message),
    }
    void this.#open(subscription)
    return () => this.#close(subscription)
  }

  setOnline(online: boolean): void {
    this.#online = online
    if (!online) return
    const all = [...this.#byId.values()]
    this.#byId.clear()
    for (const subscription of all) void this.#open(subscription)
  }

  async #open(subscription: Subscription): Promise<void> {
    const id = crypto.randomUUID()
    clearTimeout(subscription.ackTimer)
    Object.assign(subscription, { id, received: null, ackTimer: undefined })
    this.#byId.set(id, subscription)
    if (!this.#online) return
    const params: Params<'subscription/open'> = { subscription: id, topic: subscription.topic }
    const reply = await this.#transport.call('subscription/open', params)
    if (!reply.ok && this.#online && this.#byId.has(id)) subscription.onRefusal(reply.error)
  }

  #close({ id, ackTimer }: Subscription): void {
    clearTimeout(ackTimer)
    this.#byId.delete(id)
    void this.#transport.call('subscription/close', { subscription: id } satisfies Params<'subscription/close'>)
  }

  async #receive({ subscription: id, seq, event }: Frame): Promise<void> {
    const subscription = this.#byId.get(id)
    if (!subscription) return
    const follows = subscription.received !== null && seq === subscription.received + 1
    if (!follows && !event.type.endsWith('/snapshot')) {
      this.#close(subscription)
      return this.#open(subscription)
    }
    subscription.received = seq
    await subscription.onEvent(event)
    if (!this.#byId.has(id)) return
    subscription.handled = seq
    subscription.ackTimer ??= setTimeout(() => {
      subscription.ackTimer = undefined
      const params: Params<'subscription/ack'> = { subscription: id, seq: subscription.handled }
      void this.#transport.call('subscription/ack', params)
    }, ACK_MS)
  }
}
