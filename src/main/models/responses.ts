import type { Response, ResponseOutputItem, ResponseStreamEvent, Tool } from 'openai/resources/responses/responses'
import type { Output } from '../store/history.ts'
import type { ToolSpec } from '../tools/tool.ts'
import { openai, type Endpoint } from './endpoint.ts'
import { errorFrom, ModelError } from './errors.ts'
import type { Model, ModelEvent } from './model.ts'
import { modelErrorOf, openAiClient } from './openai-client.ts'
import { ResponsesInput } from './responses-input.ts'

function partOf(item: ResponseOutputItem): Output['part'] | null {
  switch (item.type) {
    case 'message':
      return {
        type: 'message',
        text: item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join(''),
      }
    case 'reasoning': {
      const parts: { text: string }[] = item.summary?.length ? item.summary : (item.content ?? [])
      return { type: 'reasoning', text: parts.map(({ text }) => text).join('\n\n') }
    }
    case 'function_call':
      return { type: 'call', callId: item.call_id, name: item.name, input: item.arguments, freeform: false }
    case 'custom_tool_call':
      return { type: 'call', callId: item.call_id, name: item.name, input: item.input, freeform: true }
    default:
      return null
  }
}

function done({ usage, incomplete_details: incomplete }: Response): ModelEvent {
  return {
    type: 'done',
    usage: {
      inputTokens: usage?.input_tokens ?? 0,
      cachedInputTokens: usage?.input_tokens_details?.cached_tokens ?? 0,
      outputTokens: usage?.output_tokens ?? 0,
    },
    cutShort: incomplete?.reason ?? null,
  }
}

export function responsesModel(endpoint: Endpoint): Model {
  const client = openAiClient(endpoint)
  const origin = `responses ${endpoint.baseUrl} ${endpoint.model}`
  const input = new ResponsesInput(origin)
  const reasons = new RegExp(openai.reasoningModels).test(endpoint.model)
  // Other servers drop a freeform tool without a word, or refuse its calls later.
  const freeform = endpoint.baseUrl === openai.baseUrl && new RegExp(openai.freeformModels).test(endpoint.model)

  const toolOf = ({ name, description, parameters, takesText }: ToolSpec): Tool =>
    takesText && freeform
      ? { type: 'custom', name, description }
      : { type: 'function', name, description, parameters, strict: false }

  function translate(event: ResponseStreamEvent): ModelEvent | null {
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
        return part && { type: 'output', output: { kind: 'output', origin, raw: event.item, part } }
      }
      case 'response.completed':
      case 'response.incomplete':
        return done(event.response)
      case 'response.failed':
        throw errorFrom(event.response.error ?? { code: 'server_error', message: 'nothing' }, endpoint)
      case 'error':
        throw errorFrom(event, endpoint)
      default:
        return null
    }
  }

  return {
    name: endpoint.model,
    async *stream({ instructions, tools, history, cacheKey, images }, signal) {
      let last: ModelEvent | null = null
      try {
        const events = await client.responses.create(
          {
            model: endpoint.model,
            instructions,
            tools: tools.map(toolOf),
            store: false,
            stream: true,
            prompt_cache_key: cacheKey,
            ...(reasons && { reasoning: { summary: 'auto' }, include: ['reasoning.encrypted_content'] }),
            input: input.of(history, images),
          },
          { signal },
        )
        // Read to the end, or the connection could not be used again.
        for await (const event of events) {
          const translated = translate(event)
          if (translated?.type === 'done') last = translated
          else if (translated) yield translated
        }
      } catch (error) {
        signal.throwIfAborted()
        if (!last) throw modelErrorOf(error, endpoint)
      }
      signal.throwIfAborted()
      if (!last) throw new ModelError('transient', `${endpoint.baseUrl} ended its answer before it was complete.`)
      yield last
    },
  }
}
