import { messageOf, Refusal } from '../../shared/errors.ts'
import { Denial } from '../access/gate.ts'
import { MissingFile } from '../system/real-path.ts'
import { didYouMean } from '../tools/missing-file.ts'
import type { CallKind, Tool, ToolContext, ToolResult } from '../tools/tool.ts'
import { toolFor, unknownTool } from '../tools/tools.ts'
import { clip } from './clip.ts'
import type { Answered } from './repeat-guard.ts'
import type { OpenCall } from './transcript.ts'

export type CallContext = Omit<ToolContext, 'show'>

const SKIPPED = 'skipped, because an edit before it in the same response failed. Send it again once that has applied.'

const refused = (tool: string, message: string): ToolResult => ({
  text: `error: ${message}`,
  shown: { body: { type: 'tool_error', tool, message }, status: 'failed' },
})

async function failure(tool: string, error: unknown, context: CallContext): Promise<ToolResult> {
  const { signal, resultBytes, secrets } = context
  if (signal.aborted && !(error instanceof Refusal))
    return { text: 'error: the turn was stopped before this call ran.' }
  const guess = error instanceof MissingFile ? await didYouMean(error, context) : ''
  const result = refused(tool, clip(secrets.hide(messageOf(error) + guess), resultBytes - 8))
  return { ...(error instanceof Denial ? { text: result.text } : result), effect: 'failed' }
}

/** Runs the calls of one response, each as soon as it is complete. Every call gets exactly one result. */
export class Calls {
  readonly #tools: readonly Tool[]
  readonly #context: CallContext
  readonly #started: Promise<Answered>[] = []
  #barrier: Promise<unknown> = Promise.resolve()
  #editFailed = false

  constructor(tools: readonly Tool[], context: CallContext) {
    this.#tools = tools
    this.#context = context
  }

  start(open: OpenCall): void {
    const tool = toolFor(open.call, this.#tools)
    const kind = tool?.kindOf(open.call) ?? 'looks'
    const exclusive = kind === 'edits' || kind === 'decides'
    const ready = exclusive ? Promise.allSettled(this.#started) : this.#barrier
    const answered = ready.then(async () => {
      const result = await this.#run(tool, kind, open)
      open.answer(result)
      return { call: open.call, result }
    })
    // A result that cannot be stored is thrown by `settled`, which may be called much later.
    const over = answered.catch(() => {})
    if (exclusive) this.#barrier = over
    this.#started.push(answered)
  }

  async #run(tool: Tool | undefined, kind: CallKind, { call, show }: OpenCall): Promise<ToolResult> {
    try {
      const { secrets, resultBytes, signal } = this.#context
      await secrets.expect(call.input)
      signal.throwIfAborted()
      if (call.cutShort) {
        throw new Refusal(
          `your response was cut short (${call.cutShort}) in the middle of this call, so nothing ran. ` +
            'If it was long, split it into smaller calls.',
        )
      }
      if (!tool) throw unknownTool(call.name, this.#tools)
      // Tests that ran without the edit would tell of code that the model takes to be gone.
      const mayRunCode = kind === 'acts' || tool.spec.name === 'exec_command'
      if (this.#editFailed && mayRunCode) return refused(call.name, SKIPPED)
      const result = await tool.run(call, { ...this.#context, show })
      const text = clip(secrets.hide(result.text), resultBytes)
      secrets.shown(text)
      return { ...result, text }
    } catch (error) {
      this.#editFailed ||= kind === 'edits'
      return failure(call.name, error, this.#context)
    }
  }

  async settled(): Promise<Answered[]> {
    await Promise.allSettled(this.#started)
    return Promise.all(this.#started)
  }
}
