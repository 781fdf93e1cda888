import type {
  ChatCompletionContentPart,
  ChatCompletionMessageFunctionToolCall,
  ChatCompletionToolMessageParam,
} from 'openai/resources/chat/completions'
import type { Family } from './catalogue.ts'
import { ChatRaw, mergeExtras, type Extras } from './chat-extras.ts'
import { GO_ON, type Piece } from './replay.ts'

type Call = ChatCompletionMessageFunctionToolCall & Extras
type UserContent = string | ChatCompletionContentPart[]

export type ChatMessage =
  | { role: 'user'; content: UserContent }
  | ({ role: 'assistant'; content: string | null; tool_calls?: Call[] } & Extras)
  | ChatCompletionToolMessageParam

/** Each piece is a message of its own until `joinMessages`. */
export function chatMessages(piece: Piece, { standInSignature }: Family): ChatMessage[] {
  const raw = 'raw' in piece ? ChatRaw.safeParse(piece.raw).data : undefined
  switch (piece.type) {
    case 'text':
      return [{ role: 'user', content: piece.text }]
    case 'picture':
      return [
        {
          role: 'user',
          content: [
            { type: 'text', text: piece.label },
            { type: 'image_url', image_url: { url: `data:${piece.mime};base64,${piece.base64}` } },
          ],
        },
      ]
    case 'reasoning':
      return [{ role: 'assistant', content: null, ...raw?.message }]
    case 'search':
      return []
    case 'message':
      return piece.text.trim() ? [{ role: 'assistant', content: piece.text, ...raw?.message }] : []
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

const partsOf = (content: UserContent): ChatCompletionContentPart[] =>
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
export function joinMessages(pieces: ChatMessage[]): ChatMessage[] {
  const messages: ChatMessage[] = []
  for (const piece of pieces) {
    const joined = join(messages.at(-1), piece)
    if (joined) messages.pop()
    messages.push(joined ?? piece)
  }
  if (messages.at(-1)?.role === 'assistant') messages.push({ role: 'user', content: GO_ON })
  return messages
}
