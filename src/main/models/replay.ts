import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import path from 'node:path'
import { jsonObjectIn } from '../../shared/json.ts'
import type { Exchange, Image, Output, ToolCall } from '../store/history.ts'
import type { ModelRequest } from './model.ts'

/** A history entry made safe for any server. `raw` is set only on what this very model wrote. */
export type Piece =
  | { type: 'text'; role: 'developer' | 'user'; text: string }
  /** `label` goes before it where a picture needs words beside it. */
  | { type: 'picture'; mime: string; base64: string; label: string }
  | { type: 'reasoning'; raw: object }
  | { type: 'search'; raw: object }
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

export const dataUrlOf = ({ mime, base64 }: { mime: string; base64: string }): string => `data:${mime};base64,${base64}`

/** Local servers refuse a whole history over one call whose arguments are not JSON. */
const argumentsOf = ({ input, freeform }: ToolCall): string =>
  !freeform && jsonObjectIn(input) ? input.toWellFormed() : JSON.stringify({ input: input.toWellFormed() })

/** As a message of its own, because many servers take no picture in a tool's result. */
function picture({ file, mime }: Image, folder: string, label: string): Piece {
  try {
    return { type: 'picture', mime, label, base64: readFileSync(path.join(folder, file), 'base64') }
  } catch {
    return { type: 'text', role: 'user', text: '<note>That image is no longer stored.</note>' }
  }
}

/** Citations live in the raw item, so any other model gets their addresses as text. */
function withSources({ text, sources = [] }: Extract<Output['part'], { type: 'message' }>): string {
  const unnamed = sources.map(({ url }) => url).filter((url) => !text.includes(url))
  return unnamed.length > 0 ? `${text}\n\nSources: ${unnamed.join(' ')}` : text
}

/** One history, converted as it grows. What an entry becomes depends only on the entries before it. */
class Conversion<Item> {
  readonly entries: Exchange[] = []
  readonly system: string[] = []
  readonly items: Item[] = []
  /** They wait, since nothing may come between the results of one response. */
  readonly pictures: Item[] = []
  /** Servers take back a search, and what cites it, only while the tool is on offer. */
  readonly searching: boolean
  readonly #dialect: Dialect<Item>
  /** Reasoning is valid only with the item that followed it. */
  #thoughts: Item[] = []
  /** The reverse holds too: once reasoning is left out, the rest of its response is rebuilt. */
  #rebuilding = false
  readonly #usedIds = new Set<string>()
  readonly #unanswered: { callId: string; id: string; freeform: boolean }[] = []

  constructor(dialect: Dialect<Item>, searching: boolean) {
    this.searching = searching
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
      if (entry.image) this.pictures.push(...dialect.convert(picture(entry.image, images, '<viewed_image/>')))
      return
    }
    for (const image of entry.images ?? [])
      this.items.push(...dialect.convert(picture(image, images, '<attached_image/>')))
    if (text.trim()) {
      if (!dialect.oneSystemMessage) this.items.push(...dialect.convert({ type: 'text', role: entry.role, text }))
      else if (entry.role === 'developer' && this.items.length === 0) this.system.push(text)
      else this.items.push(...dialect.convert({ type: 'text', role: 'user', text }))
    }
  }

  #addOutput({ origin, part, ...output }: Output): void {
    const dialect = this.#dialect
    if ('sources' in part && !this.searching) this.#rebuilding = true
    const own = origin === dialect.origin && !this.#rebuilding
    const raw = own && typeof output.raw === 'object' ? output.raw : null
    if (part.type === 'reasoning') {
      const thought = raw ? dialect.convert({ type: 'reasoning', raw }) : []
      if (raw && thought.length === 0) this.#rebuilding = true
      this.#thoughts.push(...thought)
      return
    }
    const piece = this.#pieceOf(part, raw)
    const items = piece ? dialect.convert(piece) : []
    if (items.length === 0) return
    this.items.push(...(raw ? this.#thoughts : []), ...items)
    this.#thoughts = []
  }

  #pieceOf(part: Exclude<Output['part'], { type: 'reasoning' }>, raw: object | null): Piece | null {
    switch (part.type) {
      case 'message':
        return { type: 'message', text: (raw ? part.text : withSources(part)).toWellFormed(), raw }
      case 'search':
        return raw && { type: 'search', raw }
      case 'call':
        return this.#call(part, raw)
    }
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
  let conversion = new Conversion(dialect, false)
  return ({ instructions, history, images, webSearch = false }) => {
    if (conversion.searching !== webSearch || conversion.entries.some((entry, n) => entry !== history[n]))
      conversion = new Conversion(dialect, webSearch)
    for (const entry of history.slice(conversion.entries.length)) conversion.add(entry, images)
    return {
      system: [instructions, ...conversion.system].filter(Boolean).join('\n\n'),
      items: [...conversion.items, ...conversion.pictures],
    }
  }
}
