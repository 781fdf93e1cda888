import type { ThreadId } from '../../shared/ids.ts'
import type { ItemBody, PlanStep } from '../../shared/items.ts'
import type { Turn, Usage } from '../../shared/threads.ts'
import { contextMessage } from '../agent/prompt.ts'
import type { OpenCall, Transcript } from '../agent/transcript.ts'
import type { TextPart } from '../models/model.ts'
import type { HistoryEntry, HistoryRow, Message, Output, ToolCall } from '../store/history.ts'
import type { Store } from '../store/store.ts'
import type { LiveItem, ToolResult } from '../tools/tool.ts'
import type { Feed } from './feed.ts'
import type { Place, Timeline } from './timeline.ts'

export interface Records {
  store: Store
  feed: Feed
  timeline: Timeline
}

const ITEM_TYPE = { message: 'agent_message', reasoning: 'reasoning' } as const

const progressOf = (steps: PlanStep[]) =>
  steps.length > 0 ? { done: steps.filter(({ status }) => status === 'completed').length, total: steps.length } : null

/** Writes one turn: the model's history and the items that the user sees, each pair in one transaction. */
export class Recorder implements Transcript {
  turn: Turn
  readonly #records: Records
  readonly #place: Place
  readonly #entries: HistoryEntry[]
  /** The last that the model was told from each source. */
  readonly #told = new Map<Message['source'], string>()
  readonly #texts = new Map<TextPart, LiveItem>()
  /** Servers refuse reasoning that nothing followed, so it is stored only with what does. */
  #reasoning: Output[] = []
  #results: HistoryRow[] = []
  #step: number
  #requested = false

  constructor(records: Records, threadId: ThreadId, turn: Turn) {
    this.#records = records
    this.#place = { threadId, turnId: turn.id }
    this.turn = turn
    const rows = records.store.history.read(threadId)
    this.#entries = rows.map(({ entry }) => entry)
    this.#step = (rows.at(-1)?.step ?? 0) + 1
    for (const entry of this.#entries) if (entry.kind === 'message') this.#told.set(entry.source, entry.text)
  }

  #append(entry: HistoryEntry, answers: number | null = null): HistoryRow {
    const { store } = this.#records
    const row = store.history.append(this.#place.threadId, this.#place.turnId, { step: this.#step, answers, entry })
    store.afterCommit(() => (answers === null ? this.#entries.push(entry) : this.#results.push(row)))
    return row
  }

  add(message: Message): void {
    this.#append(message)
    this.#told.set(message.source, message.text)
    if (message.source === 'user') this.show({ type: 'user_message', text: message.text })
  }

  /** The history only grows, so a change is a new message and what is unchanged is not repeated. */
  tell(context: Message[]): void {
    for (const message of context) {
      if (message.source === 'user') continue
      const told = this.#told.get(message.source)
      const current =
        message.text || !told
          ? message
          : contextMessage(message.role, message.source, 'None: the earlier ones no longer apply.')
      if (current.text && current.text !== told) this.add(current)
    }
  }

  show(body: ItemBody): void {
    this.#records.timeline.add(this.#place, body)
  }

  beginStep(context: Message[]): readonly HistoryEntry[] {
    if (this.#requested) this.#step++
    this.#requested = true
    for (const { entry } of this.#results.toSorted((a, b) => (a.answers ?? 0) - (b.answers ?? 0)))
      this.#entries.push(entry)
    this.#results = []
    this.tell(context)
    return this.#entries
  }

  delta(part: TextPart, text: string): void {
    const live =
      this.#texts.get(part) ?? this.#records.timeline.start<ItemBody>(this.#place, { type: ITEM_TYPE[part], text: '' })
    this.#texts.set(part, live)
    live.append(text)
  }

  #completeText(part: TextPart, text: string): void {
    const live = this.#texts.get(part)
    this.#texts.delete(part)
    if (live) live.finish('completed', { text })
    else if (text) this.show({ type: ITEM_TYPE[part], text })
  }

  output(output: Output): OpenCall | null {
    const { part } = output
    return this.#records.store.transaction(() => {
      if (part.type !== 'call') this.#completeText(part.type, part.text)
      if (part.type === 'reasoning') {
        this.#reasoning.push(output)
        return null
      }
      for (const reasoning of this.#reasoning.splice(0)) this.#append(reasoning)
      const { seq } = this.#append(output)
      return part.type === 'call' ? this.#openCall(part, seq) : null
    })
  }

  #openCall(call: ToolCall, seq: number): OpenCall {
    const { store, timeline, feed } = this.#records
    const place = { ...this.#place, call: seq }
    const started: Pick<LiveItem, 'finish'>[] = []
    return {
      call,
      show: (body) => {
        const live = timeline.start(place, body)
        started.push({ finish: (status) => live.finish(status) })
        return live
      },
      answer: ({ text, image, shown, aborted }: ToolResult) =>
        store.transaction(() => {
          this.#append({ kind: 'result', callId: call.callId, text, ...(image && { image }) }, seq)
          if (aborted) for (const live of started) live.finish(aborted)
          if (shown) timeline.add(place, shown.body, shown.status)
          if (shown?.body.type === 'todo_list')
            feed.updateThread(place.threadId, { progress: progressOf(shown.body.steps) })
        }),
    }
  }

  endResponse(usage: Usage | null): void {
    this.#reasoning = []
    for (const live of this.#texts.values()) live.finish(usage ? 'completed' : 'interrupted')
    this.#texts.clear()
    if (!usage) return
    const sum = this.turn.usage
    this.updateTurn({
      usage: {
        inputTokens: sum.inputTokens + usage.inputTokens,
        cachedInputTokens: sum.cachedInputTokens + usage.cachedInputTokens,
        outputTokens: sum.outputTokens + usage.outputTokens,
      },
    })
  }

  updateTurn(changes: Partial<Turn>): void {
    this.turn = { ...this.turn, ...changes }
    this.#records.store.turns.save(this.turn)
    this.#records.feed.thread(this.#place.threadId, { type: 'turn/changed', turn: this.turn })
  }
}
