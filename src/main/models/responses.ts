import OpenAI from 'openai'
import type { Response, ResponseOutputItem, ResponseStreamEvent, Tool } from 'openai/resources/responses/responses'
import type { Output } from '../store/history.ts'
import type { ToolSpec } from '../tools/tool.ts'
import { complaint } from './complaints.ts'
import type { Server } from './providers.ts'
import { replayer } from './replay.ts'
import { inputItems } from './responses-input.ts'
import { SDK_OPTIONS, type Wire, type WireEvent } from './wire.ts'

function partOf(item: ResponseOutputItem): Output['part'] | null {
  switch (item.type) {
    case 'message':
      return {
        type: 'message',
        text: (item.content ?? []).map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join(''),
      }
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

export const wire: Wire = ({ server, model, kind, family, effort }, origin) => {
  const { freeformTools, oneSystemMessage = false } = kind?.quirks ?? {}
  const replay = replayer({ origin, oneSystemMessage, convert: inputItems })
  const reasoning = { ...(effort && { effort }), ...(family.reasons && { summary: 'auto' as const }) }

  const toolOf = ({ name, description, parameters, takesText }: ToolSpec): Tool =>
    takesText && freeformTools && family.freeform
      ? { type: 'custom', name, description }
      : { type: 'function', name, description, parameters, strict: false }

  return async function* (request, { fetch, signal }) {
    const { system, items } = replay(request)
    const events = await new OpenAI({ ...SDK_OPTIONS, baseURL: server.baseUrl, fetch }).responses.create(
      {
        model,
        instructions: system,
        tools: request.tools.map(toolOf),
        ...(request.tools.length === 0 && { tool_choice: 'none' }),
        store: false,
        stream: true,
        prompt_cache_key: request.cacheKey,
        ...((effort || family.reasons) && { reasoning }),
        ...(family.reasons && { include: ['reasoning.encrypted_content'] }),
        input: items,
      },
      { signal },
    )
    for await (const event of events) {
      const translated = translate(event, server)
      if (translated) yield translated
    }
  }
}
