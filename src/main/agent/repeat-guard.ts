import type { ToolCall } from '../store/history.ts'
import { digestOf } from '../system/digest.ts'
import type { ToolResult } from '../tools/tool.ts'

const NOTICE_AT = 3
const STOP_AT = 5

/** What differs between two runs that went the same way: durations, clock times, log paths and addresses. */
const INCIDENTAL =
  /duration_ms\W+[\d.]+|\b\d+(\.\d+)? ?(ms|s|sec|seconds)\b|\d\d[:_]\d\d[:_]\d\d([._]\d+)?|^Full output: .*|\b0x[\da-f]{6,}|\/tmp\/\S+/gm

const identityOf = ({ name, input }: ToolCall): string => `${name} ${input.replace(/\s+/g, '')}`

export interface Answered {
  call: ToolCall
  result: ToolResult
}

/** Notices a model that makes the same failing call, with the same result, and changes nothing in between. */
export class RepeatGuard {
  readonly #failures = new Map<string, number>()
  readonly #edits = new Set<string>()

  /** Takes one response's calls in their order. */
  observe(answered: Answered[]): { notice: string } | { stop: string } | null {
    let verdict: ReturnType<RepeatGuard['observe']> = null
    for (const { call, result } of answered) {
      if (result.effect === undefined) continue
      const identity = digestOf(result.subject ?? identityOf(call))
      if (result.effect === 'edited') {
        // The same edit over again is part of the loop, not a way out of it.
        if (!this.#edits.has(identity)) this.#failures.clear()
        this.#edits.add(identity)
        continue
      }
      const key = digestOf(identity, result.text.replace(INCIDENTAL, ''))
      const count = (this.#failures.get(key) ?? 0) + 1
      this.#failures.set(key, count)
      if (count >= STOP_AT) {
        return {
          stop: `The model made the same failing call ${count} times without changing anything, and needs your help. Tell it what to try, or continue.`,
        }
      }
      if (count === NOTICE_AT) {
        verdict = {
          notice: `The same call has now failed ${count} times in the same way, with no edit between. Step back: find the cause, try another way, or ask the user.`,
        }
      }
    }
    return verdict
  }
}
