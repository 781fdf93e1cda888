import * as z from 'zod'

const Content = z.union([z.string(), z.array(z.looseObject({ type: z.string(), text: z.string().optional() }))])

const InputItem = z.looseObject({
  type: z.string().optional(),
  id: z.string().nullish(),
  role: z.string().optional(),
  content: Content.nullish(),
  call_id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.string().optional(),
  output: Content.optional(),
})
export type InputItem = z.infer<typeof InputItem>

/** The parts of a Responses request that a scripted model reads. The rest is kept as it came. */
export const ResponsesRequest = z.looseObject({
  model: z.string().min(1),
  input: z.array(InputItem),
  tools: z.array(z.looseObject({ type: z.string(), name: z.string().optional() })).default([]),
})
export type ResponsesRequest = z.infer<typeof ResponsesRequest>

export const isCall = ({ type }: InputItem) => type === 'function_call' || type === 'custom_tool_call'
export const isResult = ({ type }: InputItem) => type === 'function_call_output' || type === 'custom_tool_call_output'

/** The text of a message or a tool result. */
export function textOf(item: InputItem): string {
  const content = item.content ?? item.output ?? ''
  return typeof content === 'string' ? content : content.flatMap((part) => part.text ?? []).join('\n')
}

/** True for what the user typed. The engine's own context also has the user's role, but is wrapped in tags. */
export function isPrompt(item: InputItem): boolean {
  const text = textOf(item).trim()
  return item.role === 'user' && !(/^<[\w-]+[\s>]/.test(text) && /<\/[\w-]+>$/.test(text))
}
