import { type InputItem, isCall, isResult, type ResponsesRequest, textOf } from '../src/main/sample/request.ts'
import { SCRIPTED_REASONING } from '../src/main/sample/response-stream.ts'

export interface Objection {
  status: number
  message: string
  code?: string
}

const idPrefixes: Record<string, string> = {
  message: 'msg',
  reasoning: 'rs',
  function_call: 'fc',
  custom_tool_call: 'ctc',
  web_search_call: 'ws',
}

export const invalid = (message: string, code?: string): Objection => ({ status: 400, message, code })
const isFromModel = (item?: InputItem) =>
  item !== undefined && (item.type?.endsWith('_call') || item.type === 'reasoning' || item.role === 'assistant')

export function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

export function* objectToToolNames(names: string[]) {
  for (const [index, name] of names.entries()) {
    if (!/^[\w-]{1,64}$/.test(name)) yield invalid(`Invalid tool name '${name}'.`, 'invalid_value')
    if (names.indexOf(name) < index) yield invalid(`Two tools are named '${name}'.`)
  }
}

function* objectToPairs({ input }: ResponsesRequest) {
  const waiting = new Map<string, string>()
  const seen = new Set<string>()
  for (const item of input.filter((each) => isCall(each) || isResult(each))) {
    const id = item.call_id ?? ''
    if (id === '' || id.length > 64) yield invalid(`Invalid call_id '${id}': expected 1 to 64 characters.`)
    if (isCall(item) && seen.has(id)) yield invalid(`Duplicate call_id '${id}'.`)
    seen.add(id)
    if (isCall(item)) waiting.set(id, `${item.type}_output`)
    else if (waiting.get(id) === item.type) waiting.delete(id)
    else yield invalid(`No tool call found for ${item.type} with call_id ${id}.`)
  }
  for (const id of waiting.keys()) yield invalid(`No tool output found for function call ${id}.`)
}

function* objectToItems({ input }: ResponsesRequest, reasoningOfCall: Map<string, string>) {
  const ids = new Set(input.map(({ id }) => id))
  for (const [index, item] of input.entries()) {
    const prefix = idPrefixes[item.type ?? 'message']
    if (item.id && prefix && !item.id.startsWith(prefix)) {
      yield invalid(`Invalid 'input[${index}].id': '${item.id}'. Expected an ID that begins with '${prefix}'.`)
    }
    if (!textOf(item).isWellFormed()) yield invalid(`Invalid 'input[${index}]': the text has a lone surrogate.`)
    if (item.arguments !== undefined && !isJson(item.arguments)) yield invalid('Failed to parse tool call arguments.')

    const reasoningId = item.id && reasoningOfCall.get(item.id)
    if (reasoningId && !ids.has(reasoningId)) {
      yield invalid(`Item '${item.id}' was provided without its required 'reasoning' item: '${reasoningId}'.`)
    }

    if (item.type !== 'reasoning') continue
    if (item.id && !item.encrypted_content) {
      yield { status: 404, message: `Item with id '${item.id}' not found. Items are not kept when store is false.` }
    }
    if (item.encrypted_content && item.encrypted_content !== SCRIPTED_REASONING) {
      yield invalid(`The encrypted content for item ${item.id} could not be verified.`, 'invalid_encrypted_content')
    }
    if (!isFromModel(input[index + 1])) {
      yield invalid(`Item '${item.id}' of type 'reasoning' was provided without its required following item.`)
    }
  }
}

/**
 * Why the Responses API would refuse this request, or why Warrant must not send it.
 * `reasoningOfCall` maps the id of each call that the server made to the id of the reasoning that led to it.
 */
export function objectionTo(body: ResponsesRequest, reasoningOfCall: Map<string, string>): Objection | undefined {
  if (body.store !== false) return invalid("'store' must be false: nothing may be kept on the server.")
  if (body.stream !== true) return invalid("'stream' must be true: this server only streams.")
  const names = body.tools.filter(({ type }) => type === 'function' || type === 'custom').map(({ name }) => name ?? '')
  return [...objectToToolNames(names), ...objectToPairs(body), ...objectToItems(body, reasoningOfCall)][0]
}
