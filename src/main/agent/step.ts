import { Refusal } from '../../shared/errors.ts'
import type { Usage } from '../../shared/models.ts'
import type { Ending } from '../models/model.ts'
import type { Agent } from './agent.ts'
import { Calls } from './calls.ts'
import { repaired } from './repair.ts'
import type { Answered } from './repeat-guard.ts'
import type { Retries } from './retries.ts'

export interface Outcome {
  /** The calls that were complete, also when the stream broke after them. */
  answered: Answered[]
  spoke: boolean
  ending: Ending
  failure: { error: unknown } | null
}

const unpriced = (model: string): string =>
  `The price of ${model} is unknown, so the spending limit could not hold. Set it under [model_prices.${JSON.stringify(model)}] in config.toml (input = 0 and output = 0 if it is free), or clear the limit.`

/** One request, and all the calls that its response makes. */
export async function step(agent: Agent, retries: Retries): Promise<Outcome> {
  const { model, instructions, cacheKey, extras, context, transcript } = agent
  const tools = agent.tools()
  const outcome: Outcome = { answered: [], spoke: false, ending: { cutShort: null }, failure: null }
  let calls: Calls | undefined
  let usage: Usage | null = null
  let window: number | null = null
  try {
    if (transcript.limited && !(await model.priced(context.signal))) throw new Refusal(unpriced(model.name))
    const budget = await retries.makeRoom()
    window = budget.window.tokens
    calls = new Calls(tools, { ...context, resultBytes: budget.resultBytes })
    const history = retries.repair === undefined ? transcript.history : repaired(transcript.history, retries.repair)
    const specs = tools.map(({ spec }) => spec)
    const request = { instructions, cacheKey, history, images: context.images, tools: specs, ...extras }
    transcript.beginResponse()
    for await (const event of model.stream(request, context.signal)) {
      if (retries.repair !== undefined) transcript.repair(retries.repair)
      retries.repair = undefined

      if (event.type === 'delta') transcript.delta(event.part, event.text)
      else if (event.type === 'done') [usage, outcome.ending] = [event.usage, event]
      else {
        outcome.spoke ||= event.output.part.type === 'message' && event.output.part.text !== ''
        const call = transcript.output(event.output)
        if (call) calls.start(call)
      }
    }
  } catch (error) {
    outcome.failure = { error }
  }
  try {
    transcript.endResponse(usage, window)
  } finally {
    outcome.answered = (await calls?.settled()) ?? []
  }
  return outcome
}
