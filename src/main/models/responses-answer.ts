import type {
  Response,
  ResponseFunctionWebSearch,
  ResponseOutputItem,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses'
import type { Output } from '../store/history.ts'
import { sourcesOf } from '../web/sources.ts'
import { complaint } from './complaints.ts'
import type { WireEvent } from './exchange.ts'
import type { Server } from './providers.ts'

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

function partOf(item: ResponseOutputItem): Output['part'] | null {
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
    case 'function_call':
      return {
        type: 'call',
        callId: item.call_id ?? '',
        name: item.name,
        input: item.arguments || '{}',
        freeform: false,
      }
    case 'custom_tool_call':
      return { type: 'call', callId: item.call_id, name: item.name, input: item.input, freeform: true }
    default:
      return null
  }
}

function done({ usage, output, status, incomplete_details: incomplete }: Response): WireEvent {
  const details = usage?.input_tokens_details
  return {
    type: 'done',
    tokens: usage
      ? {
          input: usage.input_tokens,
          cached: details?.cached_tokens ?? 0,
          written: details?.cache_write_tokens ?? 0,
          output: usage.output_tokens,
        }
      : null,
    // A null output is how a server may report a call that the output limit cut off.
    cutShort: incomplete?.reason ?? (status === 'incomplete' ? status : output === null ? 'no output' : null),
  }
}

/** Cuts a streamed response into outputs. */
export async function* readResponse(
  events: AsyncIterable<ResponseStreamEvent>,
  server: Server,
): AsyncGenerator<WireEvent> {
  for await (const event of events) {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        yield { type: 'delta', part: 'message', text: event.delta }
        break
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        yield { type: 'delta', part: 'reasoning', text: event.delta }
        break
      case 'response.reasoning_summary_part.added':
        if (event.summary_index > 0) yield { type: 'delta', part: 'reasoning', text: '\n\n' }
        break
      case 'response.output_item.done': {
        const part = partOf(event.item)
        if (part) yield { type: 'output', raw: event.item, part }
        break
      }
      case 'response.completed':
      case 'response.incomplete':
        yield done(event.response)
        break
      case 'response.failed':
        throw complaint(event.response.error ?? '', server)
      case 'error':
        throw complaint(event, server)
      default:
        break
    }
  }
}
