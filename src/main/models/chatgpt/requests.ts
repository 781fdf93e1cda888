import type {
  ResponseCreateParamsStreaming as Body,
  ResponseInputItem,
  Tool,
} from 'openai/resources/responses/responses'
import { ModelError } from '../model.ts'
import type { Server } from '../providers.ts'
import type { Piece } from '../replay.ts'
import type { PlanModel } from './record.ts'

const namespace = 'warrant'
const FORMAT = /^text\b/
const NO_IMAGE = '<note>An image is left out, since you cannot see images.</note>'

/** What a plan's request can do without, besides any server's `Lessons`, by the `param` that it is refused with. */
const DISPENSABLE: [param: RegExp, without: (body: Body) => Body][] = [
  [
    /^(tools|web_search)\b/,
    ({ tools = [], include, ...body }) => ({
      ...body,
      tools: tools.filter(({ type }) => type !== 'web_search'),
      ...(include && { include: include.filter((part) => !part.startsWith('web_search')) }),
    }),
  ],
  [/^reasoning(\.effort)?$/, (body) => ({ ...body, reasoning: undefined })],
  [FORMAT, (body) => ({ ...body, text: undefined })],
]

/** True if the next request will differ, and so is worth making. */
export function leaveOut(error: unknown, unsupported: Set<string>): boolean {
  const param = error instanceof ModelError && error.kind === 'invalid' && error.param
  if (!param || unsupported.has(param) || !DISPENSABLE.some(([named]) => named.test(param))) return false
  unsupported.add(param)
  return true
}

export const refusesSchema = ({ plan }: Server): boolean =>
  [...(plan?.unsupported ?? [])].some((param) => FORMAT.test(param))

const isOwn = (tool: Tool) => tool.type === 'function' || tool.type === 'custom'

/** A plan takes the client's own tools only inside a namespace. */
export function bodyForPlan({ tools = [], ...rest }: Body, unsupported: Set<string>): Body {
  const own = tools.filter(isOwn)
  const grouped: Tool[] =
    own.length > 0 ? [{ type: 'namespace', name: namespace, description: 'Tools.', tools: own }] : []
  const body: Body = { ...rest, tools: [...grouped, ...tools.filter((tool) => !isOwn(tool))] }
  const refused = DISPENSABLE.filter(([named]) => [...unsupported].some((param) => named.test(param)))
  return refused.reduce((left, [, without]) => without(left), body)
}

/** The plan's own calls go back as they came. One that another model made has no id, and needs the namespace. */
export const itemForPlan = (item: ResponseInputItem): ResponseInputItem =>
  item.type === 'function_call' && !item.id ? { namespace, ...item } : item

export const pieceFor = (model: PlanModel | undefined, piece: Piece): Piece =>
  piece.type === 'picture' && model?.seesImages === false ? { type: 'text', role: 'user', text: NO_IMAGE } : piece
