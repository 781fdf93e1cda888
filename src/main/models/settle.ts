import { jsonObjectIn } from '../../shared/json.ts'
import type { ToolCall } from '../store/history.ts'
import { covers } from './call-arguments.ts'
import type { WireEvent } from './exchange.ts'
import { splitThought, ThoughtStream } from './thought-tags.ts'
import { writesCall } from './written-calls.ts'

type Given = Extract<WireEvent, { type: 'output' }>

const isSame = (a: ToolCall, b: ToolCall): boolean =>
  a.callId !== '' &&
  a.callId === b.callId &&
  a.name === b.name &&
  covers(a.input, b.input) &&
  (b.input === '' || covers(b.input, a.input))

/**
 * What holds whatever the API: reasoning is parted from a message, a call that comes again is left out, and one that
 * was cut off or written as text is named as such.
 */
export async function* settle(events: AsyncIterable<WireEvent>, tools: readonly string[]): AsyncGenerator<WireEvent> {
  const calls: ToolCall[] = []
  const said = { message: '', reasoning: '' }
  let deltas = new ThoughtStream()
  /** From the first call that is not whole: only the response's end tells why it is not. */
  const held: Given[] = []
  const isBroken = ({ part, unended }: Given) =>
    part.type === 'call' && (part.freeform ? unended : !jsonObjectIn(part.input))

  for await (const event of events) {
    if (event.type === 'delta') {
      if (event.part === 'reasoning') yield event
      else for (const [part, text] of deltas.add(event.text)) yield { type: 'delta', part, text }
    } else if (event.type === 'output') {
      let { part } = event
      const outputs: Given[] = []
      if (part.type === 'call') {
        const call = part
        if (calls.some((earlier) => isSame(earlier, call))) continue
        calls.push(call)
      } else if (part.type === 'message') {
        deltas = new ThoughtStream()
        const split = splitThought(part.text)
        if (split) {
          said.reasoning += `\n${split.thought}`
          outputs.push({ type: 'output', raw: null, part: { type: 'reasoning', text: split.thought } })
          part = { ...part, text: split.rest }
        }
      }
      if (part.type === 'message' || part.type === 'reasoning') said[part.type] += `\n${part.text}`
      outputs.push({ ...event, part })
      if (held.length > 0 || isBroken(event)) held.push(...outputs)
      else yield* outputs
    } else {
      const { cutShort } = event
      const last = held.findLast(({ part }) => part.type === 'call')
      for (const output of held.splice(0)) {
        const { part } = output
        if (part.type !== 'call') yield output
        else {
          const cut = cutShort && isBroken(output) && (output === last || part.input !== '')
          yield { ...output, part: { ...part, input: part.input || '{}', ...(cut && { cutShort }) } }
        }
      }
      const text = said.message.trim() || (calls.length === 0 ? said.reasoning : '')
      const written =
        !cutShort && tools.length > 0 && writesCall(text, tools, calls.length > 0 || text !== said.message.trim())
      yield written ? { ...event, unfinished: 'written call' } : event
    }
  }
}
