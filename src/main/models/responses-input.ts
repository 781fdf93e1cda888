import { readFileSync } from 'node:fs'
import path from 'node:path'
import type { ResponseInputItem } from 'openai/resources/responses/responses'
import * as z from 'zod'
import type { CallResult, HistoryEntry, Output, ToolCall } from '../store/history.ts'

const RawItem = z.custom<ResponseInputItem>((item) => typeof item === 'object' && item !== null)
/** Without storage on the server, reasoning can be taken back only with its content. */
const WholeReasoning = z.union([
  z.object({ encrypted_content: z.string().min(1) }),
  z.object({ content: z.array(z.unknown()).min(1) }),
])

function isJsonObject(text: string): boolean {
  try {
    return z.looseObject({}).safeParse(JSON.parse(text)).success
  } catch {
    return false
  }
}

/** Local servers refuse a whole history over one call whose arguments are not JSON. */
function argumentsOf({ input, freeform }: ToolCall): string {
  return !freeform && isJsonObject(input) ? input : JSON.stringify({ input })
}

function replay({ raw, part }: Output, own: boolean): ResponseInputItem[] {
  switch (part.type) {
    case 'reasoning':
      return own && WholeReasoning.safeParse(raw).success ? [RawItem.parse(raw)] : []
    case 'message':
      return [own ? RawItem.parse(raw) : { type: 'message', role: 'assistant', content: part.text }]
    case 'call': {
      const item = own ? RawItem.parse(raw) : null
      if (item?.type === 'custom_tool_call') return [item]
      const call = item?.type === 'function_call' ? item : { call_id: part.callId, name: part.name }
      return [{ ...call, type: 'function_call', arguments: argumentsOf(part) }]
    }
  }
}

/** As a message, because many servers take no picture in a tool's result. */
function picture({ image }: CallResult, folder: string): ResponseInputItem[] {
  if (!image) return []
  try {
    const url = `data:${image.mime};base64,${readFileSync(path.join(folder, image.file)).toString('base64')}`
    return [
      {
        type: 'message',
        role: 'user',
        content: [
          { type: 'input_text', text: '<viewed_image/>' },
          { type: 'input_image', image_url: url, detail: 'auto' },
        ],
      },
    ]
  } catch {
    return [{ type: 'message', role: 'user', content: '<note>That image is no longer stored.</note>' }]
  }
}

/** Turns the history into a request's input. Each entry is converted once, since every request repeats the last. */
export class ResponsesInput {
  readonly #origin: string
  readonly #converted = new WeakMap<HistoryEntry, { items: ResponseInputItem[]; pictures: ResponseInputItem[] }>()
  readonly #freeformCalls = new Set<string>()

  constructor(origin: string) {
    this.#origin = origin
  }

  #items(entry: HistoryEntry): ResponseInputItem[] {
    switch (entry.kind) {
      case 'message':
        return [{ type: 'message', role: entry.role, content: [{ type: 'input_text', text: entry.text }] }]
      case 'output': {
        const items = replay(entry, entry.origin === this.#origin)
        for (const item of items) if (item.type === 'custom_tool_call') this.#freeformCalls.add(item.call_id)
        return items
      }
      case 'result': {
        const result = { call_id: entry.callId, output: entry.text }
        return this.#freeformCalls.has(entry.callId)
          ? [{ type: 'custom_tool_call_output', ...result }]
          : [{ type: 'function_call_output', ...result }]
      }
    }
  }

  of(history: readonly HistoryEntry[], images: string): ResponseInputItem[] {
    const input: ResponseInputItem[] = []
    // Nothing may come between the results of one response.
    const waiting: ResponseInputItem[] = []
    for (const entry of history) {
      const converted = this.#converted.get(entry) ?? {
        items: this.#items(entry),
        pictures: entry.kind === 'result' ? picture(entry, images) : [],
      }
      this.#converted.set(entry, converted)
      if (entry.kind !== 'result') input.push(...waiting.splice(0))
      input.push(...converted.items)
      waiting.push(...converted.pictures)
    }
    return [...input, ...waiting]
  }
}
