import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import type { Exchange, Image, Output, ToolCall } from '../store/history.ts'
import type { ModelRequest } from './model.ts'

/** A history entry made safe for any server. `raw` is set only on what this very model wrote. */
export type Piece =
  | { type: 'text'; role: 'developer' | 'user'; text: string }
  | { type: 'picture'; mime: string; base64: string }
  | { type: 'reasoning'; raw: object }
  | { type: 'message'; text: string; raw: object | null }
  | { type: 'call'; id: string; name: string; arguments: string; raw: object | null }
  | { type: 'result'; id: string; text: string; freeform: boolean }

export interface Dialect<Item> {
  origin: string
  /** Developer messages that open the history join the instructions, and later ones come from the user. */
  oneSystemMessage: boolean
  /** No items leave the piece out. */
  convert(piece: Piece): Item[]
}

/** For APIs that refuse a history that ends with the model's own words, or take them as a sentence to finish. */
export const GO_ON = '<note>Your answer was interrupted. Go on.</note>'

const JsonObject = z.record(z.string(), z.unknown())

export function jsonObjectIn(text: string): Record<string, unknown> | undefined {
  try {
    return JsonObject.parse(JSON.parse(text))
  } catch {
    return undefined
  }
}

/** Local servers refuse a whole history over one call whose arguments are not JSON. */
const argumentsOf = ({ input, freeform }: ToolCall): string =>
  !freeform && jsonObjectIn(input) ? input.toWellFormed() : JSON.stringify({ input: input.toWellFormed() })

/** As a message of its own, because many servers take no picture in a tool's result. */
function picture({ file, mime }: Image, folder: string): Piece {
  try {
    return { type: 'picture', mime, base64: readFileSync(path.join(folder, file), 'base64') }
  } catch {
    return { type: 'text', role: 'user', text: '<note>That image is no longer stored.</note>' }
  }
}

/** One history, converted as it grows. What an entry becomes depends only on the entries before it. */
class Conversion<Item> {
  readonly entries: Exchange[] = []
  readonly system: string[] = []
  readonly items: Item[] = []
  /** They wait, since nothing may come between the results of one response. */
  readonly pictures: Item[] = []
  readonly #dialect: Dialect<Item>
  /** Reasoning is valid only with the item that followed it. */
  #thoughts: Item[] = []
  /** The reverse holds too: once reasoning is left out, the rest of its response is rebuilt. */
  #rebuilding = false
  readonly #usedIds = new Set<string>()
  readonly #unanswered: { callId: string; id: string; freeform: boolean }[] = []

  constructor(dialect: Dialect<Item>) {
    this.#dialect = dialect
  }

  add(entry: Exchange, images: string): void {
    const dialect = this.#dialect
    this.entries.push(entry)
    if (entry.kind !== 'result') this.items.push(...this.pictures.splice(0))
    if (entry.kind === 'output') return this.#addOutput(entry)

    this.#thoughts = []
    this.#rebuilding = false
    const text = entry.text.toWellFormed()
    if (entry.kind === 'result') {
      const at = this.#unanswered.findIndex(({ callId }) => callId === entry.callId)
      const [call] = at < 0 ? [] : this.#unanswered.splice(at, 1)
      if (call) this.items.push(...dialect.convert({ type: 'result', id: call.id, freeform: call.freeform, text }))
      if (entry.image) this.pictures.push(...dialect.convert(picture(entry.image, images)))
    } else if (text.trim()) {
      if (!dialect.oneSystemMessage) this.items.push(...dialect.convert({ type: 'text', role: entry.role, text }))
      else if (entry.role === 'developer' && this.items.length === 0) this.system.push(text)
      else this.items.push(...dialect.convert({ type: 'text', role: 'user', text }))
    }
  }

  #addOutput({ origin, part, ...output }: Output): void {
    const dialect = this.#dialect
    const own = origin === dialect.origin && !this.#rebuilding
    const raw = own && typeof output.raw === 'object' ? output.raw : null
    if (part.type === 'reasoning') {
      const thought = raw ? dialect.convert({ type: 'reasoning', raw }) : []
      if (own && thought.length === 0) this.#rebuilding = true
      this.#thoughts.push(...thought)
      return
    }
    const items = dialect.convert(
      part.type === 'message' ? { type: 'message', text: part.text.toWellFormed(), raw } : this.#call(part, raw),
    )
    if (items.length === 0) return
    this.items.push(...(raw ? this.#thoughts : []), ...items)
    this.#thoughts = []
  }

  #call(call: ToolCall, raw: object | null): Piece {
    const { callId } = call
    let id = raw && callId.length <= 64 ? callId : ''
    // Servers repeat ids, omit them, and refuse each other's. Nine letters and digits suit them all.
    for (let n = this.#usedIds.size; !id || this.#usedIds.has(id); n++)
      id = hash('sha256', `${n} ${callId}`).slice(0, 9)
    this.#usedIds.add(id)
    this.#unanswered.push({ callId, id, freeform: raw !== null && call.freeform })
    const name = call.name.replace(/[^\w-]/g, '_').slice(0, 64) || '_'
    return { type: 'call', id, name, arguments: argumentsOf(call), raw }
  }
}

/** Turns histories into a wire format's items. Each entry is converted once, since every request repeats the last. */
export function replayer<Item>(dialect: Dialect<Item>): (request: ModelRequest) => { system: string; items: Item[] } {
  let conversion = new Conversion(dialect)
  return ({ instructions, history, images }) => {
    if (conversion.entries.some((entry, n) => entry !== history[n])) conversion = new Conversion(dialect)
    for (const entry of history.slice(conversion.entries.length)) conversion.add(entry, images)
    return {
      system: [instructions, ...conversion.system].filter(Boolean).join('\n\n'),
      items: [...conversion.items, ...conversion.pictures],
    }
  }
}
