import OpenAI from 'openai'
import type {
  Response,
  ResponseFunctionWebSearch,
  ResponseIncludable,
  ResponseOutputItem,
  ResponseStreamEvent,
  Tool,
} from 'openai/resources/responses/responses'
import type { Output } from '../store/history.ts'
import type { ToolSpec } from '../tools/tool.ts'
import { sourcesOf } from '../web/sources.ts'
import { complaint } from './complaints.ts'
import type { Server } from './providers.ts'
import { replayer } from './replay.ts'
import { inputItems } from './responses-input.ts'
import { answerFormat } from './strict-schema.ts'
import { SDK_OPTIONS, type Wire, type WireEvent } from './wire.ts'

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

function translate(event: ResponseStreamEvent, server: Server): WireEvent | null {
  switch (event.type) {
    case 'response.output_text.delta':
    case 'response.refusal.delta':
      return { type: 'delta', part: 'message', text: event.delta }
    case 'response.reasoning_summary_text.delta':
    case 'response.reasoning_text.delta':
      return { type: 'delta', part: 'reasoning', text: event.delta }
    case 'response.reasoning_summary_part.added':
      return event.summary_index > 0 ? { type: 'delta', part: 'reasoning', text: '\n\n' } : null
    case 'response.output_item.done': {
      const part = partOf(event.item)
      return part && { type: 'output', raw: event.item, part }
    }
    case 'response.completed':
    case 'response.incomplete':
      return done(event.response)
    case 'response.failed':
      throw complaint(event.response.error ?? '', server)
    case 'error':
      throw complaint(event, server)
    default:
      return null
  }
}

export const wire: Wire = ({ server, model, kind, family, effort, liveSearch }, origin) => {
  const { freeformTools, oneSystemMessage = false } = kind?.quirks ?? {}
  const replay = replayer({ origin, oneSystemMessage, convert: inputItems })
  const reasoning = { ...(effort && { effort }), ...(family.reasons && { summary: 'auto' as const }) }

  const toolOf = ({ name, description, parameters, takesText }: ToolSpec): Tool =>
    takesText && freeformTools && family.freeform
      ? { type: 'custom', name, description }
      : { type: 'function', name, description, parameters, strict: false }

  return async function* (request, { fetchWith, signal }) {
    const { system, items } = replay(request)
    const fetch = fetchWith(items)
    const tools = request.tools.map(toolOf)
    const include: ResponseIncludable[] = family.reasons ? ['reasoning.encrypted_content'] : []
    if (request.webSearch) {
      tools.push({ type: 'web_search', external_web_access: liveSearch })
      include.push('web_search_call.action.sources')
    }
    const events = await new OpenAI({ ...SDK_OPTIONS, baseURL: server.baseUrl, fetch }).responses.create(
      {
        model,
        instructions: system,
        tools,
        ...(tools.length === 0 && { tool_choice: 'none' }),
        store: false,
        stream: true,
        prompt_cache_key: request.cacheKey,
        ...((effort || family.reasons) && { reasoning }),
        ...(include.length > 0 && { include }),
        ...(request.outputSchema && {
          text: { format: { type: 'json_schema', ...answerFormat(request.outputSchema) } },
        }),
        input: [],
      },
      { signal },
    )
    for await (const event of events) {
      const translated = translate(event, server)
      if (translated) yield translated
    }
  }
}
