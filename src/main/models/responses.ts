import OpenAI from 'openai'
import type {
  ResponseCreateParamsStreaming,
  ResponseIncludable,
  ResponseInputItem,
  Tool,
} from 'openai/resources/responses/responses'
import * as z from 'zod'
import type { ToolSpec } from '../tools/tool.ts'
import { bodyForPlan, itemForPlan, pieceFor } from './chatgpt/requests.ts'
import { readAnswer } from './event-stream.ts'
import type { Wire } from './exchange.ts'
import { dataUrlOf, replayer, type Piece } from './replay.ts'
import { ResponsesAnswer } from './responses-answer.ts'
import { answerFormat } from './strict-schema.ts'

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

function inputItems(piece: Piece): ResponseInputItem[] {
  switch (piece.type) {
    case 'text':
      return [{ type: 'message', role: piece.role, content: [{ type: 'input_text', text: piece.text }] }]
    case 'picture': {
      const image = { type: 'input_image', image_url: dataUrlOf(piece), detail: 'auto' } as const
      return [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: piece.label }, image] }]
    }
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

export const wire: Wire = ({ server, model, kind, family, effort, liveSearch }, origin) => {
  const { freeformTools, oneSystemMessage = false } = kind?.quirks ?? {}
  const { plan } = server
  const listed = plan?.model(model)
  const convert = plan ? (piece: Piece) => inputItems(pieceFor(listed, piece)).map(itemForPlan) : inputItems
  const replay = replayer({ origin, oneSystemMessage, convert })

  const toolOf = ({ name, description, parameters, takesText }: ToolSpec): Tool =>
    takesText && freeformTools && family.freeform
      ? { type: 'custom', name, description }
      : { type: 'function', name, description, parameters, strict: false }

  return async function* (request, connect, { without }) {
    const summarizes = family.reasons && !without.includes('summary')
    const reasoning = { ...(effort && { effort }), ...(summarizes && { summary: 'auto' as const }) }
    const { system, items } = replay(request)
    const tools = request.tools.map(toolOf)
    const include: ResponseIncludable[] = family.reasons ? ['reasoning.encrypted_content'] : []
    if (request.webSearch) {
      tools.push({ type: 'web_search', external_web_access: liveSearch })
      include.push('web_search_call.action.sources')
    }
    const body: ResponseCreateParamsStreaming = {
      model,
      instructions: system,
      tools,
      store: false,
      stream: true,
      ...(!without.includes('prompt_cache_key') && { prompt_cache_key: request.cacheKey }),
      ...((effort || summarizes) && { reasoning }),
      ...(include.length > 0 && !without.includes('include') && { include }),
      ...(request.outputSchema && { text: { format: { type: 'json_schema', ...answerFormat(request.outputSchema) } } }),
    }
    const { responses } = new OpenAI({ ...connect(items), baseURL: server.baseUrl })
    const asking = responses.create({ ...(plan ? bodyForPlan(body, plan.unsupported) : body), input: [] })
    yield* readAnswer(await asking.asResponse(), server, new ResponsesAnswer(server))
  }
}
