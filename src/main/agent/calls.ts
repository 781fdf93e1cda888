import { messageOf, Refusal } from '../../shared/errors.ts'
import { Denial } from '../access/gate.ts'
import type { Tool, ToolContext, ToolResult } from '../tools/tool.ts'
import { clip } from './clip.ts'
import type { Answered } from './repeat-guard.ts'
import type { OpenCall } from './transcript.ts'

export type CallContext = Omit<ToolContext, 'show'>

function failure(tool: string, error: unknown, { signal, resultBytes, secrets }: CallContext): ToolResult {
  if (signal.aborted && !(error instanceof Refusal))
    return { text: 'error: the turn was stopped before this call ran.' }
  const message = clip(secrets.hide(messageOf(error)), resultBytes - 8)
  const failed: ToolResult = { text: `error: ${message}`, effect: 'failed' }
  if (error instanceof Denial) return failed
  return { ...failed, shown: { body: { type: 'tool_error', tool, message }, status: 'failed' } }
}

/** Runs the calls of one response, each as soon as it is complete. Every call gets exactly one result. */
export class Calls {
  readonly #tools: readonly Tool[]
  readonly #context: CallContext
  readonly #started: Promise<Answered>[] = []
  #barrier: Promise<unknown> = Promise.resolve()

  constructor(tools: readonly Tool[], context: CallContext) {
    this.#tools = tools
    this.#context = context
  }

  start(open: OpenCall): void {
    const tool = this.#tools.find(({ spec }) => spec.name === open.call.name)
    const ready = tool?.exclusive ? Promise.allSettled(this.#started) : this.#barrier
    const answered = ready.then(async () => {
      const result = await this.#run(tool, open)
      open.answer(result)
      return { call: open.call, result }
    })
    // A result that cannot be stored is thrown by `settled`, which may be called much later.
    const over = answered.catch(() => {})
    if (tool?.exclusive) this.#barrier = over
    this.#started.push(answered)
  }

  async #run(tool: Tool | undefined, { call, show }: OpenCall): Promise<ToolResult> {
    try {
      const { secrets, resultBytes, signal } = this.#context
      await secrets.expect(call.input)
      signal.throwIfAborted()
      if (!tool) {
        const names = this.#tools.map(({ spec }) => spec.name).join(', ')
        throw new Refusal(`there is no tool named ${call.name}. The tools are ${names}.`)
      }
      const result = await tool.run(call, { ...this.#context, show })
      const text = clip(secrets.hide(result.text), resultBytes)
      secrets.shown(text)
      return { ...result, text }
    } catch (error) {
      return failure(call.name, error, this.#context)
    }
  }

  async settled(): Promise<Answered[]> {
    await Promise.allSettled(this.#started)
    return Promise.all(this.#started)
  }
}
