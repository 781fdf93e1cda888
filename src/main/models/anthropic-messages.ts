import type {
  ContentBlock,
  ContentBlockParam,
  ImageBlockParam,
  MessageParam,
  RedactedThinkingBlockParam,
  ServerToolUseBlockParam,
  TextBlock,
  TextBlockParam,
  ThinkingBlockParam,
  ToolResultBlockParam,
  ToolUseBlockParam,
  WebSearchToolResultBlockParam,
} from '@anthropic-ai/sdk/resources/messages'
import * as z from 'zod'
import { jsonObjectIn } from '../../shared/json.ts'
import { GO_ON, type Piece } from './replay.ts'

type Thought = ThinkingBlockParam | RedactedThinkingBlockParam
type UserBlock = TextBlockParam | ImageBlockParam | ToolResultBlockParam
type Block =
  | { role: 'user'; block: UserBlock }
  | { role: 'assistant'; block: TextBlockParam | ToolUseBlockParam | Thought }
  | { role: 'assistant'; block: ServerToolUseBlockParam | WebSearchToolResultBlockParam; deferred?: boolean }
type Message = { role: Block['role']; content: Block['block'][] }

/** `deferred`: it was asked for in the response before the one that holds its result. */
export interface RawSearch {
  use: ServerToolUseBlockParam
  result: WebSearchToolResultBlockParam
  deferred: boolean
}

export const CACHE_MARK = { cache_control: { type: 'ephemeral' } } as const

const RawThought = z.custom<Thought>()
const AsItCame = z.custom<ContentBlockParam>()
const RawSearch = z.custom<RawSearch>()
const RawTexts = z.object({ texts: z.array(z.custom<TextBlock>()) })
const MediaType = z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp'])

const fromUser = (block: UserBlock): Block[] => [{ role: 'user', block }]

/** The API refuses a blank block, though it writes them between cited phrases. */
function textParams(blocks: TextBlock[]): TextBlockParam[] {
  const params: TextBlockParam[] = []
  for (const { text, citations } of blocks) {
    const last = params.at(-1)
    if (text.trim()) params.push({ type: 'text', text: text.toWellFormed(), ...(citations?.length && { citations }) })
    else if (last) last.text += text
  }
  return params
}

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
    case 'message': {
      const { texts = [] } = RawTexts.safeParse(piece.raw).data ?? {}
      const cited = texts.some(({ citations }) => citations?.length)
      const blocks = textParams(cited ? texts : [{ type: 'text', text: piece.text, citations: null }])
      return blocks.map((block) => ({ role: 'assistant', block }))
    }
    case 'search': {
      const { use, result, deferred } = RawSearch.parse(piece.raw)
      return [
        { role: 'assistant', block: use, deferred },
        { role: 'assistant', block: result },
      ]
    }
    case 'call': {
      const { id, name } = piece
      return [{ role: 'assistant', block: { type: 'tool_use', id, name, input: jsonObjectIn(piece.arguments) } }]
    }
    case 'result':
      return fromUser({ type: 'tool_result', tool_use_id: piece.id, content: piece.text })
  }
}

/** Puts searches beside the calls whose results end `messages`. The API runs them only if nothing else was said. */
export function defer(messages: Message[], uses: readonly Block['block'][]): boolean {
  const [asked, answered] = messages.slice(-2)
  if (!asked || !answered?.content.every(({ type }) => type === 'tool_result')) return false
  const firstCall = asked.content.findIndex(({ type }) => type === 'tool_use')
  asked.content.splice(firstCall, 0, ...uses)
  return true
}

/** What the server has written of a message that it paused goes back as it came. */
export function pausedMessage(blocks: ContentBlock[]): MessageParam[] {
  const content = blocks.flatMap((block) => (block.type === 'text' ? textParams([block]) : [AsItCame.parse(block)]))
  return content.length > 0 ? [{ role: 'assistant', content }] : []
}

/**
 * Results follow their calls in the history, so they open their message. The last two user messages end in a cache
 * mark: one writes this request, and one finds the previous request however many blocks lie between.
 */
export function messagesOf(history: Block[]): Message[] {
  const blocks =
    history.at(-1)?.role === 'assistant' ? [...history, ...fromUser({ type: 'text', text: GO_ON })] : history
  const marked = blocks.flatMap(({ role }, n) => (role === 'user' && blocks[n + 1]?.role !== 'user' ? n : [])).slice(-2)
  const messages: Message[] = []
  for (const [n, each] of blocks.entries()) {
    if ('deferred' in each && each.deferred) {
      const before = messages.at(-1)?.role === 'user' ? messages : messages.slice(0, -1)
      if (defer(before, [each.block])) continue
    }
    const block = each.role === 'user' && marked.includes(n) ? { ...each.block, ...CACHE_MARK } : each.block
    const last = messages.at(-1)
    if (last?.role === each.role) last.content.push(block)
    else messages.push({ role: each.role, content: [block] })
  }
  return messages
}
