import type { ItemBody, PlanStep } from '../../shared/items.ts'
import { addUsage, type Usage, formatDollars } from '../../shared/models.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import { BYTES_PER_TOKEN } from '../agent/budget.ts'
import { contextMessage } from '../agent/prompt.ts'
import type { Length, OpenCall, Transcript } from '../agent/transcript.ts'
import type { Model, TextPart } from '../models/model.ts'
import type { Exchange, Message, Output, RepairDegree, Setup, ToolCall } from '../store/history.ts'
import type { Said } from '../store/queue.ts'
import type { Store } from '../store/store.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Place, Timeline } from '../threads/timeline.ts'
import type { LiveItem, ToolResult } from '../tools/tool.ts'
import { ModelHistory } from './model-history.ts'

const ITEM_TYPE = { message: 'agent_message', reasoning: 'reasoning' } as const
const DROPPED: Record<RepairDegree, string> = {
  raw: "the model's earlier reasoning is no longer sent",
  images: 'earlier reasoning and images are no longer sent',
  calls: 'earlier calls are now sent as plain text',
}
const NAMED_FILES = 5
const UNPRICED =
  "This model's price is unknown, so the spending limit cannot count it. Set it under [model_prices] in config.toml."

function progressOf(steps: PlanStep[]): Thread['progress'] {
  return steps.length > 0
    ? { done: steps.filter(({ status }) => status === 'completed').length, total: steps.length }
    : null
}

export function isOverspent({ spendingLimit: limit, usage }: Thread): boolean {
  return limit !== null && usage.dollars >= limit.from + limit.dollars
}

/** Writes one turn: the model's history and the items that the user sees, each pair in one transaction. */
export class Recorder implements Transcript {
  turn: Turn
  readonly sent: ModelHistory
  readonly #store: Store
  readonly #timeline: Timeline
  readonly #runtime: ThreadRuntime
  readonly #place: Place
  readonly #texts = new Map<TextPart, LiveItem>()
  readonly #amendments: string[] = []
  /** The files whose values the model got as placeholders in this turn, and whether the timeline says so yet. */
  readonly #hiddenFiles = new Map<string, boolean>()
  /** Servers refuse reasoning that nothing followed, so it is stored only with what does. */
  #reasoning: Output[] = []

  constructor(store: Store, timeline: Timeline, runtime: ThreadRuntime, turn: Turn, { name, origin }: Model) {
    this.#store = store
    this.#timeline = timeline
    this.#runtime = runtime
    this.#place = { threadId: runtime.id, turnId: turn.id }
    this.turn = turn
    const secrets = runtime.secrets
    this.sent = new ModelHistory(store, { ...this.#place, model: name, origin }, secrets, (text) => {
      for (const file of secrets.filesBehind(text)) this.#hiddenFiles.set(file, this.#hiddenFiles.get(file) ?? false)
    })
  }

  get history(): readonly Exchange[] {
    return this.sent.exchanges
  }

  get length(): Length {
    return this.sent.length
  }

  get compactable(): boolean {
    return this.sent.compactable
  }

  get keptBytes(): number {
    return this.sent.keptBytes
  }

  #steering() {
    return this.#store.queue.of(this.#runtime.id).filter(({ when }) => when === 'steer')
  }

  get steered(): boolean {
    return this.#steering().length > 0
  }

  get overspent(): string | null {
    const payer = this.#store.threads.lineOf(this.#runtime.thread).find(isOverspent)
    if (!payer?.spendingLimit) return null
    const cost = `has cost ${formatDollars(payer.usage.dollars)} and reached its spending limit`
    return payer.id === this.#runtime.id
      ? `The thread ${cost}. Continue allows ${formatDollars(payer.spendingLimit.dollars)} more.`
      : `The thread that started this one ${cost}. Continue that thread, or raise its limit.`
  }

  say({ text, attachments }: Said, steers?: true): void {
    const told = this.#runtime.attachments.told({ text, attachments })
    this.sent.add({ kind: 'message', role: 'user', source: 'user', ...told, ...(steers && { steers }) })
    this.#add({ type: 'user_message', text, ...(attachments.length > 0 && { attachments }) })
  }

  /** Adds to the user's request at the next step, so that a compaction keeps it word for word. The window shows it already. */
  amend(text: string): void {
    this.#amendments.push(text)
  }

  notice(text: string): void {
    this.sent.add(contextMessage('user', 'note', text))
  }

  passOnNotices(): void {
    for (const text of this.#store.pendingNotices.take(this.#runtime.id)) this.notice(text)
  }

  #add(body: ItemBody): void {
    this.#timeline.add(this.#place, body)
  }

  warn(text: string): void {
    this.#timeline.notice(this.#place, 'warning', text)
  }

  show<Body extends ItemBody>(body: Body): LiveItem<Body> {
    return this.#timeline.start(this.#place, body)
  }

  catchUp(context: (Setup | Message)[]): void {
    this.#store.transaction(() => {
      this.sent.tell(context)
      this.passOnNotices()
      for (const text of this.#amendments.splice(0))
        this.sent.add({ kind: 'message', role: 'user', source: 'user', text, steers: true })
      for (const { id } of this.#steering()) this.say(this.#store.queue.take(id), true)
      this.sent.explainPlaceholders()
      this.#showHidden()
    })
  }

  #showHidden(): void {
    const secretFiles = [...this.#hiddenFiles].flatMap(([file, shown]) => (shown ? [] : [file]))
    if (secretFiles.length === 0) return
    for (const file of secretFiles) this.#hiddenFiles.set(file, true)
    const more = secretFiles.length > NAMED_FILES ? ` and ${secretFiles.length - NAMED_FILES} more files` : ''
    const text = `The model got placeholders for secret values from ${secretFiles.slice(0, NAMED_FILES).join(', ')}${more}.`
    this.#add({ type: 'notice', level: 'info', text, secretFiles: secretFiles.slice(0, NAMED_FILES) })
  }

  beginResponse(): void {
    this.#saveStep(null)
  }

  #saveStep(usage: Usage | null): void {
    this.sent.saveStep(usage)
    this.#store.feed.thread(this.#runtime.id, { type: 'step/changed' })
  }

  delta(part: TextPart, text: string): void {
    const live = this.#texts.get(part) ?? this.show<ItemBody>({ type: ITEM_TYPE[part], text: '' })
    this.#texts.set(part, live)
    live.append(text)
  }

  #completeText({ type, ...said }: Extract<Output['part'], { type: TextPart }>): void {
    const live = this.#texts.get(type)
    this.#texts.delete(type)
    if (live) live.finish('completed', said)
    else if (said.text) this.#add({ type: ITEM_TYPE[type], ...said })
  }

  output(output: Output): OpenCall | null {
    const { part } = output
    return this.#store.transaction(() => {
      if (part.type === 'search') this.#add({ type: 'web_search', query: part.text, sources: part.sources })
      else if (part.type !== 'call') this.#completeText(part)
      if (part.type === 'reasoning') {
        this.#reasoning.push(output)
        return null
      }
      for (const reasoning of this.#reasoning.splice(0)) this.sent.addOutput(reasoning)
      const seq = this.sent.addOutput(output)
      return part.type === 'call' ? this.#openCall(part, seq) : null
    })
  }

  #openCall(call: ToolCall, seq: number): OpenCall {
    const [store, timeline, place] = [this.#store, this.#timeline, { ...this.#place, call: seq }]
    return {
      call,
      show: (body) => timeline.start(place, body),
      answer: ({ text, image, shown }: ToolResult) =>
        store.transaction(() => {
          this.sent.addResult({ kind: 'result', callId: call.callId, text, ...(image && { image }) }, seq)
          if (shown) timeline.add(place, shown.body, shown.status)
          if (shown?.body.type === 'todo_list')
            store.threads.update(place.threadId, { progress: progressOf(shown.body.steps) })
        }),
    }
  }

  endResponse(usage: Usage | null, window: number | null): void {
    this.#reasoning = []
    const open = [...this.#texts.values()]
    this.#texts.clear()
    this.#store.transaction(() => {
      for (const live of open) live.finish(usage ? 'completed' : 'interrupted')
      if (!usage) return
      this.#saveStep(usage)
      const tokens = usage.inputTokens + usage.outputTokens
      this.spend(usage, { context: usage.inputTokens > 0 ? { tokens, window } : null })
    })
  }

  spend(usage: Usage, changes: Partial<Thread> = {}): void {
    this.#store.transaction(() => {
      // What a child spends counts for every thread above it too.
      const payers = this.#store.threads.lineOf(this.#runtime.thread)
      if (usage.unpriced && payers.at(-1)?.spendingLimit && !this.turn.usage.unpriced) this.warn(UNPRICED)
      this.count(usage)
      for (const { id, usage: before } of payers)
        this.#store.threads.update(id, { usage: addUsage(before, usage), ...(id === this.#runtime.id && changes) })
    })
  }

  repair(drops: RepairDegree): void {
    this.#store.transaction(() => {
      this.sent.add({ kind: 'repair', drops })
      this.#timeline.notice(this.#place, 'info', `The server refused part of the history, so ${DROPPED[drops]}.`)
    })
  }

  compact(summary: string, item: LiveItem): void {
    const steps = this.#store.items.latestPlan(this.#runtime.id).map(({ step, status }) => `\n- [${status}] ${step}`)
    const plan = steps.length > 0 ? `\n\nYour plan:${steps.join('')}` : ''
    const text = `The work so far, in place of its history:\n\n${summary}${plan}`
    this.#store.transaction(() => {
      this.sent.compact(contextMessage('user', 'summary', text))
      item.finish('completed', { summary })
      const { id, context } = this.#runtime.thread
      const tokens = Math.ceil(this.length.bytes / BYTES_PER_TOKEN)
      this.#store.threads.update(id, { context: context && { ...context, tokens } })
    })
  }

  /** Adds to what the turn has used. */
  count(usage: Usage): void {
    this.turn = { ...this.turn, usage: addUsage(this.turn.usage, usage) }
    this.#store.turns.save(this.#runtime.id, this.turn)
  }
}
