import type { ResponseFunctionWebSearch, ResponseOutputItem } from 'openai/resources/responses/responses'
import type { Output } from '../store/history.ts'
import { sourcesOf } from '../web/sources.ts'
import { areWhole, argumentsFrom, asText, covers, isBlank } from './call-arguments.ts'
import type { WireEvent } from './exchange.ts'

/** Where an event says that it belongs. Either may be missing. */
export interface Place {
  item_id?: string | undefined
  output_index?: number | undefined
}

/** What has come of one item. */
export interface Slot extends Place {
  /** Null while only its deltas have come. */
  item: ResponseOutputItem | null
  kind: string
  /** Of its text or its arguments. */
  pieces: string[]
  state: 'open' | 'done' | 'given'
}

/** Opening a page and looking through it come as searches too, and a search that failed may have no action. */
function searchOf({ action, results }: Partial<ResponseFunctionWebSearch>): Output['part'] {
  if (action && action.type !== 'search') {
    const text = action.type === 'find_in_page' ? `${action.pattern} in ${action.url}` : (action.url ?? '')
    return { type: 'search', text, sources: sourcesOf([action]) }
  }
  const titled = (results ?? []).filter((result) => result.type === 'text_result')
  const text = action?.queries?.join('; ') || (action?.query ?? '')
  return { type: 'search', text, sources: sourcesOf([...titled, ...(action?.sources ?? [])]) }
}

export function partOf(item: ResponseOutputItem): Output['part'] | null {
  switch (item.type) {
    case 'message': {
      const content = item.content ?? []
      const text = content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('')
      const annotations = content.flatMap((part) => (part.type === 'refusal' ? [] : (part.annotations ?? [])))
      const sources = sourcesOf(annotations.filter((annotation) => annotation.type === 'url_citation'))
      return { type: 'message', text, ...(sources.length > 0 && { sources }) }
    }
    case 'web_search_call':
      return searchOf(item)
    case 'reasoning': {
      const parts: { text: string }[] = item.summary?.length ? item.summary : (item.content ?? [])
      return { type: 'reasoning', text: parts.map(({ text }) => text).join('\n\n') }
    }
    case 'function_call': {
      const input = argumentsFrom([asText(item.arguments)])
      return { type: 'call', callId: item.call_id ?? '', name: item.name ?? '', input, freeform: false }
    }
    case 'custom_tool_call':
      return {
        type: 'call',
        callId: item.call_id ?? '',
        name: item.name ?? '',
        input: item.input ?? '',
        freeform: true,
      }
    default:
      return null
  }
}

export const textOf = (part: Output['part'] | null): string => (part?.type === 'call' ? part.input : (part?.text ?? ''))
export const nameOf = (item: ResponseOutputItem | null) => (item && 'name' in item && item.name) || undefined
export const callIdOf = (item: ResponseOutputItem | null) => (item && 'call_id' in item && item.call_id) || undefined

/** The item, with what was streamed for it if it does not hold that itself. */
function filled({ item, kind, pieces }: Slot): ResponseOutputItem | null {
  const own = item ? textOf(partOf(item)) : ''
  const text = pieces.join('')
  if (item?.type === 'function_call') {
    const streamed = argumentsFrom(pieces)
    return { ...item, arguments: !areWhole(own) && (areWhole(streamed) || !own) ? streamed : own }
  }
  if (own || !text) return item
  if (item?.type === 'custom_tool_call') return { ...item, input: text }
  if (item?.type !== 'message') return kind === 'message' ? null : item
  return { ...item, content: [{ type: 'output_text', text, annotations: [] }] }
}

export function outputOf(slot: Slot): Extract<WireEvent, { type: 'output' }> | null {
  const raw = filled(slot)
  const part = raw && partOf(raw)
  const text = slot.pieces.join('')
  if (part) {
    const unended = slot.state === 'open' || ('status' in raw && raw.status === 'incomplete')
    return {
      type: 'output',
      raw,
      part: part.type === 'reasoning' ? { ...part, text: part.text || text } : part,
      unended,
    }
  }
  if (raw || !text) return null
  if (slot.kind === 'message' || slot.kind === 'reasoning')
    return { type: 'output', raw: null, part: { type: slot.kind, text } }
  // Arguments without a call. The model hears that they name no tool.
  return { type: 'output', raw: null, part: { type: 'call', callId: '', name: '', input: text, freeform: false } }
}

/** Whether two versions can be of one item. Some gateways give every event a new id, so ids can only confirm it. */
export function agree(slot: Slot, item: ResponseOutputItem): boolean {
  const [known, part] = [outputOf(slot)?.part ?? null, partOf(item)]
  const [before, now] = [textOf(known), textOf(part)]
  if (known?.type !== 'call' || part?.type !== 'call') return slot.state === 'open' || !now || before === now
  if (known.name && part.name && known.name !== part.name) return false
  if (isBlank(before) || (slot.state === 'open' && !areWhole(before))) return true
  return covers(before, now) || (slot.state === 'open' && covers(now, before))
}

export function hasIdOf(slot: Slot, item: ResponseOutputItem): boolean {
  const callId = callIdOf(item)
  return callId ? callIdOf(slot.item) === callId : Boolean(item.id) && slot.item_id === item.id
}

/** The last event lists each item once. A server may have parsed them anew, with other ids and even other arguments. */
export function pairs(listed: ResponseOutputItem[], slots: Slot[]): Map<ResponseOutputItem, Slot> {
  const paired = new Map<ResponseOutputItem, Slot>()
  const free = new Set(slots)
  const hasBoth = (slot: Slot, item: ResponseOutputItem) => hasIdOf(slot, item) && agree(slot, item)
  const hasNameOf = (slot: Slot, item: ResponseOutputItem) => nameOf(slot.item) === nameOf(item)
  for (const fits of [hasBoth, agree, hasIdOf, hasNameOf]) {
    for (const item of listed.filter((each) => !paired.has(each))) {
      const slot = [...free].find((each) => each.kind === item.type && fits(each, item))
      if (slot && free.delete(slot)) paired.set(item, slot)
    }
  }
  return paired
}
