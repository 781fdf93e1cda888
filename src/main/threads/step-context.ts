import type { ContextPart, StepContext } from '../../shared/context.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { headOf } from '../../shared/text.ts'
import { BYTES_PER_TOKEN, bytesIn, textIn } from '../agent/budget.ts'
import { labelOf } from '../agent/labels.ts'
import { repaired } from '../agent/repair.ts'
import type { Exchange, Setup } from '../store/history.ts'
import type { Store } from '../store/store.ts'

type Piece = Pick<ContextPart, 'section' | 'label' | 'text'> & { bytes: number }

function piece(section: Piece['section'], label: string, text: string): Piece {
  return { section, label, text, bytes: Buffer.byteLength(text) }
}

function pieceOf(entry: Exchange): Piece {
  const source = entry.kind === 'message' ? entry.source : 'user'
  const section = source === 'user' || source === 'note' || source === 'summary' ? 'history' : source
  return { section, label: labelOf(entry), text: textIn(entry), bytes: bytesIn(entry) }
}

function piecesOf(store: Store, threadId: ThreadId, step: number, origin: string): Piece[] {
  let setup: Setup = { kind: 'setup', instructions: '', tools: [] }
  let exchanges: Exchange[] = []
  for (const { entry, step: at } of store.history.read(threadId, step)) {
    if (entry.kind === 'setup') setup = entry
    else if (entry.kind === 'repair') exchanges = repaired(exchanges, entry.drops)
    else if (entry.kind === 'message' || (entry.kind !== 'compaction' && at < step)) exchanges.push(entry)
  }
  const isForeignReasoning = (entry: Exchange): boolean =>
    entry.kind === 'output' && entry.part.type === 'reasoning' && entry.origin !== origin
  return [
    piece('instructions', 'instructions', setup.instructions),
    ...setup.tools.map(({ name, description, parameters }) =>
      piece('tools', name, `${description}\n\n${JSON.stringify(parameters)}`),
    ),
    ...exchanges.filter((entry) => !isForeignReasoning(entry)).map(pieceOf),
  ]
}

/** A step's request, rebuilt from the history. */
export function contextOf(store: Store, threadId: ThreadId, number: number): StepContext {
  const { origin, ...step } = store.steps.get(threadId, number)
  const pieces = piecesOf(store, threadId, number, origin)
  const bytes = pieces.reduce((sum, each) => sum + each.bytes, 0)
  const tokens = step.usage?.inputTokens || Math.ceil(bytes / BYTES_PER_TOKEN)

  // Rounded at each running total, so that the shares add up.
  let seen = 0
  const ends = pieces.map((each) => Math.round((tokens * (seen += each.bytes)) / bytes))
  const parts = pieces.map(({ section, label, text }, index) => ({
    section,
    label,
    text: headOf(text, limits.toolResult).toWellFormed(),
    cut: text.length > limits.toolResult,
    tokens: (ends[index] ?? 0) - (ends[index - 1] ?? 0),
  }))
  const cached = step.usage?.cachedInputTokens ?? 0
  return { ...step, parts, tokens, cachedParts: cached === 0 ? 0 : ends.filter((end) => end <= cached).length }
}
