import OpenAI from 'openai'
import type { ToolSpec } from '../tools/tool.ts'
import type { Family } from './catalogue.ts'
import { ChatAnswer } from './chat-answer.ts'
import { ChatRaw, mergeExtras, type Extras } from './chat-extras.ts'
import { readAnswer } from './event-stream.ts'
import type { Wire } from './exchange.ts'
import type { Lessons } from './lessons.ts'
import { dataUrlOf, GO_ON, replayer, type Piece } from './replay.ts'
import { answerFormat } from './strict-schema.ts'

type Call = OpenAI.ChatCompletionMessageFunctionToolCall & Extras
type UserContent = string | OpenAI.ChatCompletionContentPart[]

type ChatMessage =
  | { role: 'user'; content: UserContent }
  | ({ role: 'assistant'; content: string | null; tool_calls?: Call[] } & Extras)
  | OpenAI.ChatCompletionToolMessageParam

/** Each piece is a message of its own until `joinMessages`. */
function chatMessages(piece: Piece, { standInSignature }: Family): ChatMessage[] {
  const raw = 'raw' in piece ? ChatRaw.safeParse(piece.raw).data : undefined
  switch (piece.type) {
    case 'text':
      return [{ role: 'user', content: piece.text }]
    case 'picture': {
      const image = { type: 'image_url', image_url: { url: dataUrlOf(piece) } } as const
      return [{ role: 'user', content: [{ type: 'text', text: piece.label }, image] }]
    }
    case 'reasoning':
      return [{ role: 'assistant', content: null, ...raw?.message }]
    case 'search':
      return []
    case 'message': {
      const content = raw?.content ?? piece.text
      return content.trim() ? [{ role: 'assistant', content, ...raw?.message }] : []
    }
    case 'call': {
      const standIn = standInSignature ? { extra_content: { google: { thought_signature: standInSignature } } } : {}
      const call: Call = {
        id: piece.id,
        type: 'function',
        function: { name: piece.name, arguments: piece.arguments },
        ...(raw ? raw.call : standIn),
      }
      return [{ role: 'assistant', content: null, tool_calls: [call], ...raw?.message }]
    }
    case 'result':
      return [{ role: 'tool', tool_call_id: piece.id, content: piece.text }]
  }
}

const partsOf = (content: UserContent): OpenAI.ChatCompletionContentPart[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content

function join(a: ChatMessage | undefined, b: ChatMessage): ChatMessage | undefined {
  if (a?.role === 'user' && b.role === 'user') {
    // Every server takes a string, and not every one takes parts.
    return typeof a.content === 'string' && typeof b.content === 'string'
      ? { role: 'user', content: `${a.content}\n\n${b.content}` }
      : { role: 'user', content: [...partsOf(a.content), ...partsOf(b.content)] }
  }
  if (a?.role !== 'assistant' || b.role !== 'assistant') return undefined
  return {
    role: 'assistant',
    content: a.content && b.content ? `${a.content}\n\n${b.content}` : (a.content ?? b.content),
    tool_calls: b.tool_calls ? [...(a.tool_calls ?? []), ...b.tool_calls] : a.tool_calls,
    ...mergeExtras(a, b),
  }
}

/** A response is one message, and many chat templates insist that the user and the assistant take turns. */
function joinMessages(pieces: ChatMessage[]): ChatMessage[] {
  const messages: ChatMessage[] = []
  for (const piece of pieces) {
    const joined = join(messages.at(-1), piece)
    if (joined) messages.pop()
    messages.push(joined ?? piece)
  }
  if (messages.at(-1)?.role === 'assistant') messages.push({ role: 'user', content: GO_ON })
  return messages
}

/**
 * A server that sends `reasoning_content` may want it on every later message, even where there was none. One that has
 * said so gets a space, since some take the empty text for a missing one.
 */
function withReasoningAsWanted(messages: ChatMessage[], { without, wantsReasoning }: Lessons): ChatMessage[] {
  let sendsIt = false
  return messages.map((message) => {
    if (message.role !== 'assistant') return message
    const { reasoning_content: thought, reasoning: _other, reasoning_details: _details, ...plain } = message
    if (without.includes('reasoning')) return plain
    sendsIt ||= thought !== undefined
    if (thought || !(sendsIt || wantsReasoning)) return message
    return { ...message, reasoning_content: wantsReasoning ? ' ' : '' }
  })
}

const toolOf = ({ name, description, parameters }: ToolSpec): OpenAI.ChatCompletionTool => ({
  type: 'function',
  function: { name, description, parameters },
})

export const wire: Wire = ({ server, model, kind, family, effort }, origin) => {
  const { chatCacheKey, chatCacheMarkFor } = kind?.quirks ?? {}
  const replay = replayer({ origin, oneSystemMessage: true, convert: (piece) => chatMessages(piece, family) })
  const cacheMark =
    chatCacheMarkFor && model.startsWith(chatCacheMarkFor) ? { cache_control: { type: 'ephemeral' } } : {}

  return async function* (request, connect, lessons) {
    const { system, items } = replay(request)
    const messages = [{ role: 'system', content: system }, ...withReasoningAsWanted(joinMessages(items), lessons)]
    const asking = new OpenAI({ ...connect(messages), baseURL: server.baseUrl }).chat.completions.create({
      model,
      // This API takes neither an empty list of tools nor a `tool_choice` without tools.
      ...(request.tools.length > 0 && { tools: request.tools.map(toolOf) }),
      stream: true,
      ...(!lessons.without.includes('stream_options') && { stream_options: { include_usage: true } }),
      ...(chatCacheKey && !lessons.without.includes('prompt_cache_key') && { prompt_cache_key: request.cacheKey }),
      ...cacheMark,
      ...(effort && { reasoning_effort: effort }),
      ...(request.outputSchema && {
        response_format: { type: 'json_schema', json_schema: answerFormat(request.outputSchema) },
      }),
      messages: [],
    })
    yield* readAnswer(await asking.asResponse(), server, new ChatAnswer(server))
  }
}
