import Anthropic from '@anthropic-ai/sdk'
import type { BetaThinkingConfigAdaptive } from '@anthropic-ai/sdk/resources/beta/messages'
import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  Tool,
} from '@anthropic-ai/sdk/resources/messages'
import type { Output } from '../store/history.ts'
import type { ToolSpec } from '../tools/tool.ts'
import { blocksOf, CACHE_MARK, messagesOf } from './anthropic-messages.ts'
import type { Tokens } from './prices.ts'
import { rootOf } from './providers.ts'
import { replayer } from './replay.ts'
import { ModelError } from './errors.ts'
import { SDK_OPTIONS, type Wire, type WireEvent } from './wire.ts'

/** The API insists on a limit. This one is for models whose own is not in the catalogue. */
const DEFAULT_MAX_TOKENS = 16_384
const BINDING_BETA = 'thinking-binding-controls-2026-08-01'
const WHOLE = ['end_turn', 'tool_use', 'stop_sequence']

const toolOf = ({ name, description, parameters }: ToolSpec): Tool => ({
  name,
  description,
  input_schema: { ...parameters, type: 'object' },
})

interface OpenBlock {
  block: ContentBlock
  json: string
}

function extend(open: OpenBlock, delta: RawContentBlockDelta): WireEvent | null {
  const { block } = open
  if (delta.type === 'input_json_delta') open.json += delta.partial_json
  if (delta.type === 'signature_delta' && block.type === 'thinking') block.signature = delta.signature
  if (delta.type === 'thinking_delta' && block.type === 'thinking') {
    block.thinking = (block.thinking ?? '') + delta.thinking
    return { type: 'delta', part: 'reasoning', text: delta.thinking }
  }
  if (delta.type === 'text_delta' && block.type === 'text') {
    block.text = (block.text ?? '') + delta.text
    return { type: 'delta', part: 'message', text: delta.text }
  }
  return null
}

function partOf({ block, json }: OpenBlock): Output['part'] | null {
  switch (block.type) {
    case 'text':
      return block.text ? { type: 'message', text: block.text } : null
    case 'thinking':
      return { type: 'reasoning', text: block.thinking ?? '' }
    case 'redacted_thinking':
      return { type: 'reasoning', text: '' }
    case 'tool_use': {
      const input = json || JSON.stringify(block.input ?? {})
      return { type: 'call', callId: block.id ?? '', name: block.name, input, freeform: false }
    }
    default:
      return null
  }
}

/** Counts are totals so far, and each may be missing. The API's `input_tokens` leaves out what touched the cache. */
function updated(before: Tokens | null, usage: Partial<MessageDeltaUsage> | undefined): Tokens | null {
  if (!usage) return before
  const fresh = usage.input_tokens ?? (before ? before.input - before.cached - before.written : 0)
  const cached = usage.cache_read_input_tokens ?? before?.cached ?? 0
  const written = usage.cache_creation_input_tokens ?? before?.written ?? 0
  return { input: fresh + cached + written, cached, written, output: usage.output_tokens ?? before?.output ?? 0 }
}

async function* translate(events: AsyncIterable<RawMessageStreamEvent>): AsyncGenerator<WireEvent> {
  const blocks = new Map<number, OpenBlock>()
  let tokens: Tokens | null = null
  let reason: string | null = null
  for await (const event of events) {
    switch (event.type) {
      case 'message_start':
        tokens = updated(tokens, event.message.usage)
        break
      case 'content_block_start':
        blocks.set(event.index, { block: event.content_block, json: '' })
        break
      case 'content_block_delta': {
        const open = blocks.get(event.index)
        const delta = open && extend(open, event.delta)
        if (delta) yield delta
        break
      }
      case 'content_block_stop': {
        const open = blocks.get(event.index)
        blocks.delete(event.index)
        const part = open && partOf(open)
        if (part) yield { type: 'output', raw: open.block, part }
        break
      }
      case 'message_delta':
        tokens = updated(tokens, event.usage)
        reason = event.delta.stop_reason ?? reason
        break
      case 'message_stop':
        if (reason === 'model_context_window_exceeded')
          throw new ModelError('overflow', "The answer outgrew the model's context window.")
        yield { type: 'done', tokens, cutShort: reason && !WHOLE.includes(reason) ? reason : null }
    }
  }
}

export const wire: Wire = ({ server, model, family, effort }, origin) => {
  const replay = replayer({ origin, oneSystemMessage: true, convert: blocksOf })
  const binds = family.adaptiveThinking && family.bindsThinking
  const thinking = {
    type: 'adaptive',
    display: 'summarized',
    // After a compaction or a change of instructions, older thinking would otherwise get the request refused.
    ...(binds && { block_binding: { prefix_mismatch_behavior: 'drop_block' } }),
  } as const satisfies BetaThinkingConfigAdaptive

  return async function* (request, { fetch, signal }) {
    const { system, items } = replay(request)
    const options = { ...SDK_OPTIONS, baseURL: rootOf(server), fetch, streamIdleTimeout: null }
    const events = await new Anthropic({ ...options, openTelemetry: false }).messages.create(
      {
        model,
        max_tokens: family.maxOutput ?? DEFAULT_MAX_TOKENS,
        stream: true,
        ...(system && { system: [{ type: 'text', text: system, ...CACHE_MARK }] }),
        ...(request.tools.length > 0 ? { tools: request.tools.map(toolOf) } : { tool_choice: { type: 'none' } }),
        ...(family.adaptiveThinking && { thinking }),
        ...(effort && { output_config: { effort: effort === 'none' || effort === 'minimal' ? 'low' : effort } }),
        messages: messagesOf(items),
      },
      { signal, headers: { 'anthropic-beta': binds ? BINDING_BETA : null } },
    )
    yield* translate(events)
  }
}
