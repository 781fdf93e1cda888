import OpenAI from 'openai'
import type { ChatCompletionTool } from 'openai/resources/chat/completions'
import type { CompletionUsage } from 'openai/resources/completions'
import type { ToolSpec } from '../tools/tool.ts'
import { ChatAnswer } from './chat-answer.ts'
import { chatMessages, joinMessages } from './chat-messages.ts'
import { complaint } from './complaints.ts'
import type { Tokens } from './prices.ts'
import { replayer } from './replay.ts'
import { answerFormat } from './strict-schema.ts'
import { SDK_OPTIONS, type Wire } from './wire.ts'

const CUT_SHORT = ['length', 'content_filter']

const toolOf = ({ name, description, parameters }: ToolSpec): ChatCompletionTool => ({
  type: 'function',
  function: { name, description, parameters },
})

function tokensOf({ prompt_tokens: input, prompt_tokens_details: details, ...usage }: CompletionUsage): Tokens {
  return {
    input,
    cached: details?.cached_tokens ?? 0,
    written: details?.cache_write_tokens ?? 0,
    // Some servers count reasoning only in the total.
    output: Math.max(usage.completion_tokens, usage.total_tokens - input || 0),
  }
}

export const wire: Wire = ({ server, model, kind, family, effort }, origin) => {
  const { chatCacheKey, chatCacheMarkFor } = kind?.quirks ?? {}
  const replay = replayer({ origin, oneSystemMessage: true, convert: (piece) => chatMessages(piece, family) })
  const cacheMark =
    chatCacheMarkFor && model.startsWith(chatCacheMarkFor) ? { cache_control: { type: 'ephemeral' } } : {}

  return async function* (request, { fetchWith, signal }) {
    const { system, items } = replay(request)
    const fetch = fetchWith([{ role: 'system', content: system }, ...joinMessages(items)])
    const chunks = await new OpenAI({ ...SDK_OPTIONS, baseURL: server.baseUrl, fetch }).chat.completions.create(
      {
        model,
        // This API takes neither an empty list of tools nor a `tool_choice` without tools.
        ...(request.tools.length > 0 && { tools: request.tools.map(toolOf) }),
        stream: true,
        stream_options: { include_usage: true },
        ...(chatCacheKey && { prompt_cache_key: request.cacheKey }),
        ...cacheMark,
        ...(effort && { reasoning_effort: effort }),
        ...(request.outputSchema && {
          response_format: { type: 'json_schema', json_schema: answerFormat(request.outputSchema) },
        }),
        messages: [],
      },
      { signal },
    )

    const answer = new ChatAnswer()
    let tokens: Tokens | null = null
    let reason: string | undefined
    for await (const { choices, usage } of chunks) {
      const choice = choices?.[0]
      if (usage) tokens = tokensOf(usage)
      if (choice?.delta) yield* answer.add(choice.delta)
      reason = choice?.finish_reason || reason
      if (reason === 'error') throw complaint('', server)
      // Calls count whatever the reason says, and a closing chunk of usage is an end too.
      if (!reason && (choice || !usage)) continue
      yield* answer.finish()
      yield { type: 'done', tokens, cutShort: CUT_SHORT.find((each) => each === reason) ?? null }
    }
  }
}
