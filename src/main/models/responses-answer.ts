import type { Response, ResponseOutputItem, ResponseStreamEvent } from 'openai/resources/responses/responses'
import * as z from 'zod'
import { areWhole, asText } from './call-arguments.ts'
import { complaint } from './complaints.ts'
import type { Answer, StreamEnd } from './event-stream.ts'
import type { WireEvent } from './exchange.ts'
import type { TextPart } from './model.ts'
import { costIn } from './prices.ts'
import type { Server } from './providers.ts'
import {
  agree,
  callIdOf,
  hasIdOf,
  nameOf,
  outputOf,
  pairs,
  partOf,
  textOf,
  type Place,
  type Slot,
} from './responses-items.ts'

const LINGER_MS = 1000

/** `end_turn` is false when the model wants to be asked again. */
type Whole = Response & { end_turn?: boolean }
const Whole = z.custom<Whole>()
const Event = z.custom<ResponseStreamEvent>()

/** Cuts a streamed response into outputs. An item comes when it begins, ends and in the last event, or in any of these. */
export class ResponsesAnswer implements Answer {
  readonly #server: Server
  readonly #slots: Slot[] = []
  #response: Whole | undefined

  constructor(server: Server) {
    this.#server = server
  }

  get lingerMs(): number | null {
    return this.#response ? LINGER_MS : null
  }

  *add(given: Record<string, unknown>): Generator<WireEvent> {
    if (this.#response) return
    if (Array.isArray(given['output'])) return this.#end(Whole.parse(given))
    const event = Event.parse(given)
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        return yield* this.#write('message', event, event.delta)
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        return yield* this.#write('reasoning', event, event.delta)
      case 'response.reasoning_summary_part.added':
        if (event.summary_index > 0) yield* this.#write('reasoning', event, '\n\n')
        return
      case 'response.function_call_arguments.delta':
        return void this.#slotAt('function_call', event).pieces.push(asText(event.delta))
      case 'response.custom_tool_call_input.delta':
        return void this.#slotAt('custom_tool_call', event).pieces.push(event.delta)
      case 'response.function_call_arguments.done':
        if (areWhole(asText(event.arguments))) this.#slotAt('function_call', event).pieces = [asText(event.arguments)]
        return
      case 'response.custom_tool_call_input.done':
        if (event.input) this.#slotAt('custom_tool_call', event).pieces = [event.input]
        return
      case 'response.output_item.added':
        return this.#begin(event.item, event.output_index)
      case 'response.output_item.done':
        this.#complete(event.item, this.#find(event.item, event.output_index), event.output_index)
        return yield* this.#giveDone()
      case 'response.completed':
      case 'response.incomplete':
        return this.#end({
          status: event.type === 'response.incomplete' ? 'incomplete' : 'completed',
          ...event.response,
        })
      case 'response.failed':
        throw complaint(event.response?.error ?? '', this.#server)
      default:
    }
  }

  *finish(end: StreamEnd): Generator<WireEvent> {
    const response = this.#response
    // On a ChatGPT plan nothing but the last event means success.
    const marked = end === 'marked' && !this.#server.plan
    const whole = response ?? (marked && this.#slots.length > 0 && this.#slots.every(({ state }) => state !== 'open'))
    for (const slot of this.#slots) if (whole || slot.state === 'done') yield* this.#give(slot)
    if (!whole) return
    const { usage, output, status, incomplete_details: incomplete, end_turn: endsTurn } = response ?? {}
    const details = usage?.input_tokens_details
    // A null output is how a server may report a call that the output limit cut off.
    const lost = output === null && this.#slots.every(({ kind }) => kind === 'reasoning')
    yield {
      type: 'done',
      tokens: usage
        ? {
            input: usage.input_tokens,
            cached: details?.cached_tokens ?? 0,
            written: details?.cache_write_tokens ?? 0,
            output: usage.output_tokens,
            dollars: costIn(usage),
          }
        : null,
      cutShort: incomplete?.reason ?? (status === 'incomplete' ? status : lost ? 'no output' : null),
      ...(endsTurn === false && { unfinished: 'goes on' }),
    }
  }

  #open(kind: string, { item_id, output_index }: Place): Slot {
    const slot: Slot = { item: null, kind, item_id, output_index, pieces: [], state: 'open' }
    this.#slots.push(slot)
    return slot
  }

  /** The item that a delta belongs to. */
  #slotAt(kind: string, place: Place): Slot {
    const { item_id: id, output_index: index } = place
    const alike = this.#slots.filter((slot) => slot.kind === kind)
    const open = alike.filter(({ state }) => state === 'open')
    const hasId = (slot: Slot) => id && (slot.item_id === id || callIdOf(slot.item) === id)
    const isAt = (slot: Slot) => index !== undefined && slot.output_index === index
    const late = kind.endsWith('_call') ? alike.findLast((slot) => hasId(slot) || isAt(slot)) : undefined
    return (
      open.findLast((slot) => hasId(slot) && isAt(slot)) ??
      open.findLast(hasId) ??
      open.findLast(isAt) ??
      late ??
      open.findLast((slot) => index === undefined || slot.output_index === undefined) ??
      this.#open(kind, place)
    )
  }

  /** The slot that holds an earlier version of an item that has just ended. Its ids may have changed since. */
  #find(item: ResponseOutputItem, index: number | undefined): Slot | undefined {
    const alike = this.#slots.filter((slot) => slot.kind === item.type)
    const same = alike.filter((slot) => hasIdOf(slot, item))
    const near = alike.filter(
      (slot) => (slot.output_index ?? index) === (index ?? slot.output_index) && agree(slot, item),
    )
    const isAt = (slot: Slot) => index !== undefined && slot.output_index === index
    return (
      same.find((slot) => agree(slot, item)) ??
      [...same, ...near].find(({ state }) => state === 'open') ??
      near.find((slot) => isAt(slot) || (!callIdOf(item) && item.type !== 'web_search_call'))
    )
  }

  #begin(item: ResponseOutputItem, index: number | undefined): void {
    const last = this.#slots.at(-1)
    const id = callIdOf(item) ?? item.id
    const again = last?.state === 'open' && last.kind === item.type && last.output_index === index
    if (again && (callIdOf(last.item) ?? last.item_id) === id && (id || last.pieces.length === 0) && agree(last, item))
      return
    this.#open(item.type, { item_id: item.id, output_index: index }).item = item
  }

  #complete(item: ResponseOutputItem, known: Slot | undefined, index?: number): Slot {
    const slot = known ?? this.#open(item.type, { item_id: item.id, output_index: index })
    if (slot.state === 'given') return slot
    const name = nameOf(item) ?? nameOf(slot.item)
    // What the beginning held stays, where the end holds less.
    if (slot.pieces.length === 0 && slot.item) slot.pieces = [textOf(partOf(slot.item))]
    slot.item = name && item.type === 'function_call' ? { ...item, name } : item
    slot.state = 'done'
    return slot
  }

  #end(response: Whole): void {
    if (response.status === 'failed') throw complaint(response.error ?? '', this.#server)
    const listed = response.output ?? []
    const known = pairs(listed, this.#slots)
    let next = 0
    for (const item of listed) {
      const slot = this.#complete(item, known.get(item))
      // A new one goes after the item before it, since reasoning is valid only ahead of what it led to.
      if (!known.has(item)) this.#slots.splice(next, 0, ...this.#slots.splice(-1))
      next = this.#slots.indexOf(slot) + 1
    }
    this.#response = response
  }

  *#write(part: TextPart, place: Place, text: string): Generator<WireEvent> {
    if (typeof text !== 'string') return
    this.#slotAt(part, place).pieces.push(text)
    yield { type: 'delta', part, text }
  }

  /** In their order. An item that ended without its content waits, since the last event may have it. */
  *#giveDone(): Generator<WireEvent> {
    for (const slot of this.#slots) {
      if (slot.state === 'given') continue
      const text = textOf(outputOf(slot)?.part ?? null)
      const ready =
        slot.state === 'done' && (slot.kind === 'function_call' ? areWhole(text) : slot.kind !== 'message' || text)
      if (ready) yield* this.#give(slot)
      else if (slot.kind !== 'message') return
    }
  }

  *#give(slot: Slot): Generator<WireEvent> {
    const output = slot.state !== 'given' && outputOf(slot)
    slot.state = 'given'
    if (output) yield output
  }
}
