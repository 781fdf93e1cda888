import Anthropic from '@anthropic-ai/sdk'
import { transformJSONSchema } from '@anthropic-ai/sdk/lib/transform-json-schema'
import type { BetaThinkingConfigAdaptive } from '@anthropic-ai/sdk/resources/beta/messages'
import type { JSONOutputFormat, OutputConfig, ServerToolUseBlock, Tool } from '@anthropic-ai/sdk/resources/messages'
import { messageOf } from '../../shared/errors.ts'
import type { ToolSpec } from '../tools/tool.ts'
import { AnthropicAnswer, type Stop } from './anthropic-answer.ts'
import { blocksOf, CACHE_MARK, defer, messagesOf, pausedMessage } from './anthropic-messages.ts'
import { readAnswer } from './event-stream.ts'
import type { Wire, WireEvent } from './exchange.ts'
import { ModelError, type Ending } from './model.ts'
import { addTokens, type Tokens } from './prices.ts'
import { rootOf } from './providers.ts'
import { replayer } from './replay.ts'

const BINDING_BETA = 'thinking-binding-controls-2026-08-01'
const WHOLE = ['end_turn', 'tool_use', 'stop_sequence', 'stop', 'tool_calls']
/** Later versions run code on the server, and not every model has them. */
const WEB_SEARCH = { type: 'web_search_20250305', name: 'web_search' } as const
const MOST_PAUSES = 5

const toolOf = ({ name, description, parameters }: ToolSpec): Tool => ({
  name,
  description,
  input_schema: { ...parameters, type: 'object' },
})

/** The API knows only part of JSON Schema, so the SDK moves the rest into descriptions. */
function formatOf(schema: Record<string, unknown>): JSONOutputFormat {
  try {
    return { type: 'json_schema', schema: transformJSONSchema(schema) }
  } catch (error) {
    throw new ModelError('refused', `Anthropic's API cannot take the output schema: ${messageOf(error)}.`)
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

  /** Searches made beside a call run only in the request that brings the call's result. */
  let waiting: { callId: string | undefined; uses: ServerToolUseBlock[] } = { callId: undefined, uses: [] }

  return async function* (request, connect, lessons) {
    const { system, items } = replay(request)
    const messages = messagesOf(items)
    const lastCall = items.map(({ block }) => block).findLast((block) => block.type === 'tool_use')
    const due = request.webSearch && lastCall?.id === waiting.callId ? waiting.uses : []
    const deferred = defer(messages, due) ? due : []
    const tools = [...request.tools.map(toolOf), ...(request.webSearch ? [WEB_SEARCH] : [])]
    const output: OutputConfig = {
      ...(effort && { effort: effort === 'none' || effort === 'minimal' ? 'low' : effort }),
      ...(request.outputSchema && { format: formatOf(request.outputSchema) }),
    }
    const answer = new AnthropicAnswer(request.webSearch ?? false, deferred, onStop)
    let tokens: Tokens | null = null
    let pauses = 0

    function onStop({ reason, explanation, tokens: more }: Stop): WireEvent[] {
      if (reason === 'model_context_window_exceeded')
        throw new ModelError('overflow', "The answer outgrew the model's context window.")
      tokens = addTokens(tokens, more)
      if (reason === 'pause_turn' && pauses < MOST_PAUSES) {
        pauses++
        return []
      }
      const callId = answer.blocks.findLast((block) => block.type === 'tool_use')?.id
      waiting = { callId, uses: [...answer.pending.values()] }
      const ending: Ending = {
        cutShort: reason && !WHOLE.includes(reason) ? reason : null,
        ...(reason === 'refusal' && { refusal: explanation ?? '' }),
        ...(reason === 'tool_use' && callId === undefined && { unfinished: 'lost call' }),
      }
      return [{ type: 'done', tokens, ...ending }]
    }

    for (let sent = 0; sent <= pauses; sent++) {
      const options = connect([...messages, ...pausedMessage(answer.blocks)])
      const client = new Anthropic({
        ...options,
        baseURL: rootOf(server),
        streamIdleTimeout: null,
        openTelemetry: false,
      })
      const asking = client.messages.create(
        {
          model,
          max_tokens: lessons.maxOutput,
          stream: true,
          ...(system && { system: [{ type: 'text', text: system, ...CACHE_MARK }] }),
          ...(tools.length > 0 && { tools }),
          ...(family.adaptiveThinking && { thinking }),
          ...(Object.keys(output).length > 0 && { output_config: output }),
          messages: [],
        },
        { headers: { 'anthropic-beta': binds ? BINDING_BETA : null } },
      )
      yield* readAnswer(await asking.asResponse(), server, answer)
    }
  }
}
