import type { ResponseInputItem } from 'openai/resources/responses/responses'
import * as z from 'zod'
import type { Piece } from './replay.ts'

const RawItem = z.custom<ResponseInputItem>()
/** Without storage on the server, reasoning can be taken back only with its content. */
const WholeReasoning = z.union([
  z.object({ encrypted_content: z.string().min(1) }),
  z.object({ content: z.array(z.unknown()).min(1) }),
])
/** Without the lists of what it found, which are for the user and only lengthen each later request. */
const SearchCall = z
  .looseObject({ action: z.looseObject({}) })
  .transform(({ results: _results, action: { sources: _sources, ...action }, ...call }) => ({ ...call, action }))

export function inputItems(piece: Piece): ResponseInputItem[] {
  switch (piece.type) {
    case 'text':
      return [{ type: 'message', role: piece.role, content: [{ type: 'input_text', text: piece.text }] }]
    case 'picture':
      return [
        {
          type: 'message',
          role: 'user',
          content: [
            { type: 'input_text', text: piece.label },
            { type: 'input_image', image_url: `data:${piece.mime};base64,${piece.base64}`, detail: 'auto' },
          ],
        },
      ]
    case 'reasoning':
      return WholeReasoning.safeParse(piece.raw).success ? [RawItem.parse(piece.raw)] : []
    case 'search':
      return [RawItem.parse(SearchCall.safeParse(piece.raw).data ?? piece.raw)]
    case 'message':
      if (piece.raw) return [RawItem.parse(piece.raw)]
      return piece.text.trim() ? [{ type: 'message', role: 'assistant', content: piece.text }] : []
    case 'call': {
      const item = piece.raw && RawItem.parse(piece.raw)
      const call = { call_id: piece.id, name: piece.name }
      if (item?.type === 'custom_tool_call') return [{ ...item, ...call }]
      return [
        { ...(item?.type === 'function_call' && item), ...call, type: 'function_call', arguments: piece.arguments },
      ]
    }
    case 'result':
      return piece.freeform
        ? [{ type: 'custom_tool_call_output', call_id: piece.id, output: piece.text }]
        : [{ type: 'function_call_output', call_id: piece.id, output: piece.text }]
  }
}
