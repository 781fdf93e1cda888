import { setTimeout as sleep } from 'node:timers/promises'
import type { Model, ModelEvent, TextPart } from '../models/model.ts'
import type { Output } from '../store/history.ts'
import { nextMove } from './script.ts'

const NAME = 'scripted'
/** Slow enough to follow, and a few seconds in all. */
const WORD_MS = 18
const CALL_MS = 120

const outputOf = (part: Output['part']): ModelEvent => ({
  type: 'output',
  output: { kind: 'output', origin: NAME, raw: null, part },
})

async function* speak(part: TextPart, text: string, signal: AbortSignal): AsyncGenerator<ModelEvent> {
  for (const word of text.split(/(?<=\s)(?=\S)/)) {
    yield { type: 'delta', part, text: word }
    await sleep(WORD_MS, null, { signal })
  }
  yield outputOf({ type: part, text })
}

/** Plays the sample's script. The loop treats it like any other model. */
export const scriptedModel: Model = {
  name: NAME,
  origin: NAME,
  server: NAME,
  searches: false,
  maxRetries: 0,
  window: async () => ({ tokens: null, truncates: false, howToRaise: '' }),
  async *stream({ history }, signal) {
    const { think, say, call } = nextMove(history)
    if (think) yield* speak('reasoning', think, signal)
    if (say) yield* speak('message', say, signal)
    await sleep(CALL_MS, null, { signal })
    if (call) {
      const input = JSON.stringify(call.args)
      yield outputOf({ type: 'call', callId: crypto.randomUUID(), name: call.name, input, freeform: false })
    }
    const usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, dollars: 0, unpriced: false }
    yield { type: 'done', usage, cutShort: null }
  },
}
