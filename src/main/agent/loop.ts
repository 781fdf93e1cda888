import type { Usage } from '../../shared/threads.ts'
import type { Model } from '../models/model.ts'
import type { Message } from '../store/history.ts'
import type { Tool } from '../tools/tool.ts'
import { Calls, type CallContext } from './calls.ts'
import type { Transcript } from './transcript.ts'

export interface Agent {
  model: Model
  instructions: string
  cacheKey: string
  tools: readonly Tool[]
  context: CallContext
  transcript: Transcript
  /** The permissions and the environment as they are now. */
  situation: () => Message[]
  maxSteps: number
}

export type Ending = { status: 'completed'; error: null } | { status: 'paused' | 'failed'; error: string }

/** One request, and all the calls that its response makes. */
async function step({ model, instructions, cacheKey, tools, context, transcript, situation }: Agent) {
  const history = transcript.beginStep(situation())
  const calls = new Calls(tools, context)
  let usage: Usage | null = null
  let cutShort: string | null = null
  try {
    const request = { instructions, cacheKey, history, images: context.images, tools: tools.map(({ spec }) => spec) }
    for await (const event of model.stream(request, context.signal)) {
      if (event.type === 'delta') transcript.delta(event.part, event.text)
      else if (event.type === 'done') ({ usage, cutShort } = event)
      else {
        const call = transcript.output(event.output)
        if (call) calls.start(call)
      }
    }
  } finally {
    try {
      transcript.endResponse(usage)
    } finally {
      await calls.settled()
    }
  }
  return { called: calls.count > 0, cutShort }
}

/** Asks the model and runs its calls until it answers without one. Throws when the model fails or the turn is stopped. */
export async function runLoop(agent: Agent): Promise<Ending> {
  for (let steps = 0; steps < agent.maxSteps; steps++) {
    const { called, cutShort } = await step(agent)
    agent.context.signal.throwIfAborted()
    if (called) continue
    return cutShort
      ? { status: 'failed', error: `The model's answer was cut short (${cutShort}).` }
      : { status: 'completed', error: null }
  }
  return { status: 'paused', error: `The turn paused at its limit of ${agent.maxSteps} steps.` }
}
