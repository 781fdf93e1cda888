import instructions from '../../../resources/summary-instructions.md?raw'
import { Refusal } from '../../shared/errors.ts'
import type { ItemBody } from '../../shared/items.ts'
import { ModelError } from '../models/model.ts'
import { STANDING, type Exchange, type Message } from '../store/history.ts'
import type { Agent } from './agent.ts'
import { textIn, type Budget } from './budget.ts'
import { clip } from './clip.ts'
import { labelOf } from './labels.ts'

const ENTRY_BYTES = 4096
const ATTEMPTS = 4

/**
 * The history as plain text of at most `limit` bytes, so that neither its length nor an item that the server refuses
 * can fail the summary too. The user's words and an earlier summary come first for room, then the newest entries.
 */
function recordOf(history: readonly Exchange[], limit: number): string {
  const entries = history.filter(
    (entry) => textIn(entry) !== '' && !(entry.kind === 'message' && STANDING.includes(entry.source)),
  )
  const isSaid = (entry: Exchange): boolean => entry.kind === 'message' && entry.source !== 'note'
  const kept = new Map<Exchange, string>()
  let room = limit - 64
  const keep = (candidates: Exchange[], each: number, floor: number): void => {
    for (const entry of candidates) {
      const text = `## ${labelOf(entry)}\n${clip(textIn(entry), Math.floor(each))}\n\n`
      if (room - Buffer.byteLength(text) < floor) return
      room -= Buffer.byteLength(text)
      kept.set(entry, text)
    }
  }
  const summaries = entries.filter((entry) => entry.kind === 'message' && entry.source === 'summary')
  keep(summaries, limit / 3, 0)
  keep(entries.filter((entry) => isSaid(entry) && !summaries.includes(entry)).toReversed(), limit / 8, limit / 3)
  keep(entries.filter((entry) => !isSaid(entry)).toReversed(), Math.min(ENTRY_BYTES, limit / 8), 0)
  const left = entries.length - kept.size
  return `${left > 0 ? `(${left} older entries are left out.)\n\n` : ''}${entries.map((entry) => kept.get(entry) ?? '').join('')}`
}

async function summarize(agent: Agent, limit: number, attempt = 1): Promise<string> {
  const { model, transcript, cacheKey, context } = agent
  const text = `<record>\n${recordOf(transcript.history, limit)}</record>`
  const history: Message[] = [{ kind: 'message', role: 'user', source: 'note', text }]
  const request = { instructions, tools: [], history, cacheKey, images: context.images }
  let summary = ''
  try {
    for await (const event of model.stream(request, context.signal)) {
      if (event.type === 'output' && event.output.part.type === 'message') summary += event.output.part.text
      if (event.type !== 'done') continue
      transcript.spend(event.usage)
      if (event.cutShort && summary)
        throw new Refusal(`The summary was cut short (${event.cutShort}), so the history was kept as it is.`)
    }
    return summary.trim()
  } catch (error) {
    if (!(error instanceof ModelError && error.kind === 'overflow')) throw error
    if (attempt === ATTEMPTS)
      throw new Refusal(`Even a short request for a summary is too long for the model. ${error.message}`)
    return summarize(agent, Math.min(limit, Buffer.byteLength(text)) / 2, attempt + 1)
  }
}

/** Replaces the model's history with a summary, or throws and leaves it as it was. */
export async function compact(agent: Agent, budget: Budget): Promise<void> {
  const item = agent.transcript.show<ItemBody>({ type: 'compaction', summary: '' })
  try {
    const summary = await summarize(agent, budget.summaryRequestBytes)
    if (!summary) {
      throw new Refusal(
        'The model gave an empty summary, so the history was kept as it is. Try again, choose another model, or start a new thread.',
      )
    }
    agent.transcript.compact(clip(summary, budget.summaryBytes), item)
  } finally {
    item.finish(agent.context.signal.aborted ? 'interrupted' : 'failed')
  }
}
