import type {
  ImageBlockParam,
  MessageParam,
  RedactedThinkingBlockParam,
  TextBlockParam,
  ThinkingBlockParam,
  ToolResultBlockParam,
  ToolUseBlockParam,
} from '@anthropic-ai/sdk/resources/messages'
import * as z from 'zod'
import { GO_ON, jsonObjectIn, type Piece } from './replay.ts'

type Thought = ThinkingBlockParam | RedactedThinkingBlockParam
type UserBlock = TextBlockParam | ImageBlockParam | ToolResultBlockParam
type Block =
  | { role: 'user'; block: UserBlock }
  | { role: 'assistant'; block: TextBlockParam | ToolUseBlockParam | Thought }

export const CACHE_MARK = { cache_control: { type: 'ephemeral' } } as const

const RawThought = z.custom<Thought>()
const MediaType = z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp'])

const fromUser = (block: UserBlock): Block[] => [{ role: 'user', block }]

export function blocksOf(piece: Piece): Block[] {
  switch (piece.type) {
    case 'text':
      return fromUser({ type: 'text', text: piece.text })
    case 'picture': {
      const { data: mediaType } = MediaType.safeParse(piece.mime)
      return mediaType
        ? fromUser({ type: 'image', source: { type: 'base64', media_type: mediaType, data: piece.base64 } })
        : fromUser({ type: 'text', text: `<note>This model cannot view ${piece.mime}.</note>` })
    }
    case 'reasoning':
      return [{ role: 'assistant', block: RawThought.parse(piece.raw) }]
    case 'message':
      return piece.text.trim() ? [{ role: 'assistant', block: { type: 'text', text: piece.text } }] : []
    case 'call': {
      const { id, name } = piece
      return [{ role: 'assistant', block: { type: 'tool_use', id, name, input: jsonObjectIn(piece.arguments) } }]
    }
    case 'result':
      return fromUser({ type: 'tool_result', tool_use_id: piece.id, content: piece.text })
  }
}

/**
 * Results follow their calls in the history, so they open their message. The last two user messages end in a cache
 * mark: one writes this request, and one finds the previous request however many blocks lie between.
 */
export function messagesOf(history: Block[]): MessageParam[] {
  const blocks =
    history.at(-1)?.role === 'assistant' ? [...history, ...fromUser({ type: 'text', text: GO_ON })] : history
  const marked = blocks.flatMap(({ role }, n) => (role === 'user' && blocks[n + 1]?.role !== 'user' ? n : [])).slice(-2)
  const messages: { role: Block['role']; content: Block['block'][] }[] = []
  for (const [n, each] of blocks.entries()) {
    const block = each.role === 'user' && marked.includes(n) ? { ...each.block, ...CACHE_MARK } : each.block
    const last = messages.at(-1)
    if (last?.role === each.role) last.content.push(block)
    else messages.push({ role: each.role, content: [block] })
  }
  return messages
}
