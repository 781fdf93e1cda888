import { isDeepStrictEqual } from 'node:util'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import type { Usage } from '../../shared/models.ts'
import { bytesIn } from '../agent/budget.ts'
import { contextMessage } from '../agent/prompt.ts'
import { repaired } from '../agent/repair.ts'
import type { Length } from '../agent/transcript.ts'
import { ABOUT_PLACEHOLDERS, hasPlaceholder } from '../secrets/placeholders.ts'
import type { ThreadSecrets } from '../secrets/thread-secrets.ts'
import {
  STANDING,
  type CallResult,
  type Exchange,
  type HistoryEntry,
  type Message,
  type Output,
  type Setup,
} from '../store/history.ts'
import type { Store } from '../store/store.ts'

export interface Writer {
  threadId: ThreadId
  turnId: TurnId
  /** The name and origin of the turn's model. */
  model: string
  origin: string
}

const EXPLANATION = contextMessage('user', 'note', ABOUT_PLACEHOLDERS)

/** What the model has been sent since the last compaction, kept in step with the store for one turn. */
export class ModelHistory {
  #exchanges: Exchange[] = []
  /** Results go after their whole response, in the order of their calls. */
  #results: { answers: number; entry: CallResult }[] = []
  #setup: Setup | undefined
  /** The last that the model was told from each standing source. */
  readonly #told = new Map<Message['source'], Message>()
  /** The user's latest request, with the messages that steered it. */
  #request: Message[] = []
  #length: Length = { tokens: 0, bytes: 0 }
  #step: number
  #responded = false
  #placeholders: 'none' | 'unexplained' | 'explained' = 'none'
  readonly #secrets: ThreadSecrets
  readonly #onAdded: (text: string) => void
  readonly #store: Store
  readonly #writer: Writer

  /** `onAdded` hears each new message and result, as the model gets it. */
  constructor(store: Store, writer: Writer, secrets: ThreadSecrets, onAdded: (text: string) => void) {
    this.#secrets = secrets
    this.#onAdded = onAdded
    this.#store = store
    this.#writer = writer
    const rows = store.history.read(writer.threadId)
    const steps = store.steps.page(writer.threadId, null)
    const counted = steps.find(({ step, usage }) => usage && step >= (rows[0]?.step ?? 0))
    let usage = counted?.origin === writer.origin ? counted.usage : null
    for (const { step, entry } of rows) {
      if (usage && counted && (step > counted.step || (step === counted.step && entry.kind === 'result'))) {
        this.#count(usage)
        usage = null
      }
      // A value may have become a secret since it was stored.
      this.#take(this.#hidden(entry))
    }
    if (usage) this.#count(usage)
    this.#step = Math.max(rows.at(-1)?.step ?? 0, steps[0]?.step ?? 0) + 1
  }

  /** Everything that the model is sent passes here. Its reasoning is signed, and was never anywhere else. */
  #hidden<Entry extends HistoryEntry>(entry: Entry): Entry {
    return entry.kind === 'output' && entry.part.type === 'reasoning' ? entry : this.#secrets.hideIn(entry)
  }

  #take(entry: HistoryEntry): void {
    if (entry.kind === 'message' && entry.text === EXPLANATION.text) this.#placeholders = 'explained'
    else if (this.#placeholders === 'none' && 'text' in entry && hasPlaceholder(entry.text))
      this.#placeholders = 'unexplained'
    switch (entry.kind) {
      case 'compaction':
        this.#exchanges = []
        this.#request = []
        this.#placeholders = 'none'
        this.#length = { tokens: 0, bytes: 0 }
        return
      case 'repair':
        this.#exchanges = repaired(this.#exchanges, entry.drops)
        return
      case 'setup':
        this.#setup = entry
        break
      case 'message':
        if (STANDING.includes(entry.source)) this.#told.set(entry.source, entry)
        if (entry.source === 'user') this.#request = entry.steers ? [...this.#request, entry] : [entry]
        this.#exchanges.push(entry)
        break
      case 'output':
      case 'result':
        this.#exchanges.push(entry)
    }
    this.#length.bytes += bytesIn(entry)
  }

  #count({ inputTokens, outputTokens }: Usage): void {
    // Some servers report no usage.
    if (inputTokens > 0) this.#length = { tokens: inputTokens + outputTokens, bytes: 0 }
  }

  #write(entry: HistoryEntry, answers: number | null = null): number {
    const { threadId, turnId } = this.#writer
    return this.#store.history.append(threadId, { turnId, step: this.#step, answers, entry })
  }

  /** Closes the step that has a response, so that what follows belongs to the next. */
  #advance(): void {
    if (!this.#responded) return
    for (const { entry } of this.#results.splice(0).toSorted((a, b) => a.answers - b.answers)) this.#take(entry)
    this.#responded = false
    this.#step++
  }

  get exchanges(): readonly Exchange[] {
    this.#advance()
    return this.#exchanges
  }

  get length(): Length {
    this.#advance()
    return this.#length
  }

  get compactable(): boolean {
    return this.exchanges.some(
      (entry) => entry.kind !== 'message' || (entry.source === 'user' && !this.#request.includes(entry)),
    )
  }

  get #standing(): (Setup | Message)[] {
    return [...(this.#setup ? [this.#setup] : []), ...STANDING.flatMap((source) => this.#told.get(source) ?? [])]
  }

  get keptBytes(): number {
    return [...this.#standing, ...this.#request].reduce((sum, entry) => sum + bytesIn(entry), 0)
  }

  /** Adds to the next request. */
  add(given: Exclude<HistoryEntry, Output | CallResult>): void {
    const entry = this.#hidden(given)
    this.#advance()
    this.#write(entry)
    this.#take(entry)
    if (entry.kind === 'message') this.#onAdded(entry.text)
  }

  /** Says what a placeholder is, once the history holds one. */
  explainPlaceholders(): void {
    this.#advance()
    if (this.#placeholders === 'unexplained') this.add(EXPLANATION)
  }

  /** The history only grows, so a change is a new entry and what is unchanged is not repeated. */
  tell(entries: (Setup | Message)[]): void {
    for (const entry of this.#secrets.hideIn(entries)) {
      if (entry.kind === 'setup') {
        if (!isDeepStrictEqual(entry, this.#setup)) this.add(entry)
      } else if (entry.source !== 'user') {
        const told = this.#told.get(entry.source)
        const current =
          entry.text || !told
            ? entry
            : contextMessage(entry.role, entry.source, 'None: the earlier ones no longer apply.')
        if (current.text && current.text !== told?.text) this.add(current)
      }
    }
  }

  /** Records the request. One that got nothing back is replaced by the next attempt. */
  saveStep(usage: Usage | null): void {
    const { threadId, ...writer } = this.#writer
    this.#store.steps.save(threadId, { ...writer, step: this.#step, usage })
    if (!usage) return
    this.#responded = true
    this.#count(usage)
  }

  /** Returns the number by which a result names it. */
  addOutput(given: Output): number {
    const output = this.#hidden(given)
    const seq = this.#write(output)
    this.#take(output)
    this.#responded = true
    return seq
  }

  addResult(given: CallResult, answers: number): void {
    const entry = this.#hidden(given)
    this.#write(entry, answers)
    this.#onAdded(entry.text)
    this.#results.push({ answers, entry })
  }

  /** Starts afresh with the standing messages, the user's request word for word, and `summary`. */
  compact(summary: Message): void {
    const lastOutput = this.exchanges.findLastIndex(({ kind }) => kind === 'output')
    const isNew = (message: Message): boolean => this.#exchanges.lastIndexOf(message) > lastOutput
    const { earlier = [], later = [] } = Object.groupBy(this.#request, (each) => (isNew(each) ? 'later' : 'earlier'))
    const kept = [...this.#standing, ...earlier, summary, ...later]
    // A step of its own, so that the history from that step on is the new one and nothing else.
    this.#step++
    for (const entry of [{ kind: 'compaction' } as const, ...kept]) this.add(entry)
    this.explainPlaceholders()
  }
}
