import { messageOf, Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { Denial } from '../access/gate.ts'
import type { Tool, ToolContext, ToolResult } from '../tools/tool.ts'
import type { OpenCall } from './transcript.ts'

export type CallContext = Omit<ToolContext, 'show'>

function withinLimit(text: string): string {
  const bytes = Buffer.from(text)
  return bytes.length <= limits.toolResult
    ? bytes.toString()
    : `${bytes.subarray(0, limits.toolResult - 32).toString()}\n[... cut]`
}

function failure(tool: string, error: unknown, signal: AbortSignal): ToolResult {
  if (signal.aborted && !(error instanceof Refusal))
    return { text: 'error: the turn was stopped before this call ran.', aborted: 'interrupted' }
  const message = withinLimit(messageOf(error))
  if (error instanceof Denial) return { text: `error: ${message}` }
  return {
    text: `error: ${message}`,
    shown: { body: { type: 'tool_error', tool, message }, status: 'failed' },
    aborted: 'failed',
  }
}

/** Runs the calls of one response, each as soon as it is complete. Every call gets exactly one result. */
export class Calls {
  readonly #tools: readonly Tool[]
  readonly #context: CallContext
  readonly #started: Promise<void>[] = []
  #barrier: Promise<unknown> = Promise.resolve()

  constructor(tools: readonly Tool[], context: CallContext) {
    this.#tools = tools
    this.#context = context
  }

  get count(): number {
    return this.#started.length
  }

  start(open: OpenCall): void {
    const tool = this.#tools.find(({ spec }) => spec.name === open.call.name)
    const ready = tool?.exclusive ? Promise.allSettled(this.#started) : this.#barrier
    const answered = ready.then(async () => open.answer(await this.#run(tool, open)))
    // A result that cannot be stored is thrown by `settled`, which may be called much later.
    const over = answered.catch(() => {})
    if (tool?.exclusive) this.#barrier = over
    this.#started.push(answered)
  }

  async #run(tool: Tool | undefined, { call, show }: OpenCall): Promise<ToolResult> {
    try {
      this.#context.signal.throwIfAborted()
      if (!tool)
        throw new Refusal(
          `there is no tool named ${call.name}. The tools are ${this.#tools.map(({ spec }) => spec.name).join(', ')}.`,
        )
      const result = await tool.run(call, { ...this.#context, show })
      return { ...result, text: withinLimit(result.text) }
    } catch (error) {
      return failure(call.name, error, this.#context.signal)
    }
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#started)
    await Promise.all(this.#started)
  }
}
