import type { ItemBody, PlanStep } from '../../shared/items.ts'
import { addUsage, type Usage, formatDollars } from '../../shared/models.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import { BYTES_PER_TOKEN } from '../agent/budget.ts'
import { contextMessage } from '../agent/prompt.ts'
import type { OpenCall, Transcript } from '../agent/transcript.ts'
import type { Model, TextPart } from '../models/model.ts'
import type { Output, RepairDegree, ToolCall } from '../store/history.ts'
import type { Said } from '../store/queue.ts'
import type { Store } from '../store/store.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Timeline } from '../threads/timeline.ts'
import type { LiveItem } from '../tools/tool.ts'
import { ModelHistory } from './model-history.ts'

const ITEM_TYPE = { message: 'agent_message', reasoning: 'reasoning' } as const
const DROPPED: Record<RepairDegree, string> = {
  raw: "the model's earlier reasoning is no longer sent",
  images: 'earlier reasoning and images are no longer sent',
  calls: 'earlier calls are now sent as plain text',
}
const NAMED_FILES = 5
const UNCOUNTED =
  'The cost of a response is unknown, for want of a price or of token counts, so the spending limit cannot hold. Clear the limit to go on.'

function progressOf(steps: PlanStep[]): Thread['progress'] {
  return steps.length > 0
    ? { done: steps.filter(({ status }) => status === 'completed').length, total: steps.length }
    : null
}

export function isOverspent({ spendingLimit: limit, usage }: Thread): boolean {
  return limit !== null && usage.dollars >= limit.from + limit.dollars
}

/** Why the thread must pause, if it or a thread above it has spent its limit. */
function overspending(store: Store, thread: Thread): string | null {
  const payer = store.threads.lineOf(thread).find(isOverspent)
  if (!payer?.spendingLimit) return null
  const cost = `has cost ${formatDollars(payer.usage.dollars)} and reached its spending limit`
  return payer.id === thread.id
    ? `The thread ${cost}. Continue allows ${formatDollars(payer.spendingLimit.dollars)} more.`
    : `The thread that started this one ${cost}. Continue that thread, or raise its limit.`
}

/** Writes one turn: the model's history and the items that the user sees, each pair in one transaction. */
export function createRecorder(store: Store, timeline: Timeline, runtime: ThreadRuntime, turn: Turn, model: Model) {
  const { id: threadId, secrets, attachments } = runtime
  const place = { threadId, turnId: turn.id }
  const texts = new Map<TextPart, LiveItem>()
  const amendments: string[] = []
  /** The files whose values the model got as placeholders in this turn, and whether the timeline says so yet. */
  const hiddenFiles = new Map<string, boolean>()
  /** Servers refuse reasoning that nothing followed, so it is stored only with what does. */
  let reasoning: Output[] = []
  let used = turn.usage

  const sent = new ModelHistory(store, { ...place, model: model.name, origin: model.origin }, secrets, (text) => {
    for (const file of secrets.filesBehind(text)) hiddenFiles.set(file, hiddenFiles.get(file) ?? false)
  })

  const steering = () => store.queue.of(threadId).filter(({ when }) => when === 'steer')
  const notice = (text: string): void => sent.add(contextMessage('user', 'note', text))
  const passOnNotices = (): void => store.pendingNotices.take(threadId).forEach(notice)
  const warn = (text: string): void => timeline.notice(place, 'warning', text)

  function say(said: Said, steers?: true): void {
    sent.add({ kind: 'message', role: 'user', source: 'user', ...attachments.told(said), ...(steers && { steers }) })
    const attached = said.attachments.length > 0 && { attachments: said.attachments }
    timeline.add(place, { type: 'user_message', text: said.text, ...attached })
  }

  function showHidden(): void {
    const files = [...hiddenFiles].flatMap(([file, shown]) => (shown ? [] : [file]))
    if (files.length === 0) return
    for (const file of files) hiddenFiles.set(file, true)
    const secretFiles = files.slice(0, NAMED_FILES)
    const more = files.length > NAMED_FILES ? ` and ${files.length - NAMED_FILES} more files` : ''
    const text = `The model got placeholders for secret values from ${secretFiles.join(', ')}${more}.`
    timeline.add(place, { type: 'notice', level: 'info', text, secretFiles })
  }

  function saveStep(usage: Usage | null): void {
    sent.saveStep(usage)
    store.feed.thread(threadId, { type: 'step/changed' })
  }

  function completeText({ type, ...said }: Extract<Output['part'], { type: TextPart }>): void {
    const live = texts.get(type)
    texts.delete(type)
    if (live) live.finish('completed', said)
    else if (said.text) timeline.add(place, { type: ITEM_TYPE[type], ...said })
  }

  const openCall = (call: ToolCall, seq: number): OpenCall => ({
    call,
    show: (body) => timeline.start({ ...place, call: seq }, body),
    answer: ({ text, image, shown }) =>
      store.transaction(() => {
        sent.addResult({ kind: 'result', callId: call.callId, text, ...(image && { image }) }, seq)
        if (shown) timeline.add({ ...place, call: seq }, shown.body, shown.status)
        if (shown?.body.type === 'todo_list') store.threads.update(threadId, { progress: progressOf(shown.body.steps) })
      }),
  })

  /** Adds to what the turn has used. */
  function count(usage: Usage): void {
    used = addUsage(used, usage)
    store.turns.save(threadId, { ...turn, usage: used })
  }

  /** What a child spends counts for every thread above it too. */
  function spend(usage: Usage, changes: Partial<Thread> = {}): void {
    const payers = store.threads.lineOf(runtime.thread)
    count(usage)
    for (const { id, usage: before } of payers)
      store.threads.update(id, { usage: addUsage(before, usage), ...(id === threadId && changes) })
  }

  const transcript: Transcript = {
    get history() {
      return sent.exchanges
    },
    get length() {
      return sent.length
    },
    get compactable() {
      return sent.compactable
    },
    get keptBytes() {
      return sent.keptBytes
    },
    get steered() {
      return steering().length > 0
    },
    get overspent() {
      return overspending(store, runtime.thread) ?? (used.unpriced && this.limited ? UNCOUNTED : null)
    },
    get limited() {
      return store.threads.lineOf(runtime.thread).some(({ spendingLimit }) => spendingLimit !== null)
    },
    notice,
    show: (body) => timeline.start(place, body),
    spend: (usage) => store.transaction(() => spend(usage)),
    beginResponse: () => saveStep(null),

    catchUp: (context) =>
      store.transaction(() => {
        sent.tell(context)
        passOnNotices()
        for (const text of amendments.splice(0))
          sent.add({ kind: 'message', role: 'user', source: 'user', text, steers: true })
        for (const { id } of steering()) say(store.queue.take(id), true)
        sent.explainPlaceholders()
        showHidden()
      }),

    delta(part, text) {
      const live = texts.get(part) ?? timeline.start<ItemBody>(place, { type: ITEM_TYPE[part], text: '' })
      texts.set(part, live)
      live.append(text)
    },

    output: (output) =>
      store.transaction(() => {
        const { part } = output
        if (part.type === 'search') timeline.add(place, { type: 'web_search', query: part.text, sources: part.sources })
        else if (part.type !== 'call') completeText(part)
        if (part.type === 'reasoning') {
          reasoning.push(output)
          return null
        }
        for (const thought of reasoning.splice(0)) sent.addOutput(thought)
        const seq = sent.addOutput(output)
        return part.type === 'call' ? openCall(part, seq) : null
      }),

    endResponse(usage, window) {
      reasoning = []
      const open = [...texts.values()]
      texts.clear()
      store.transaction(() => {
        for (const live of open) live.finish(usage ? 'completed' : 'interrupted')
        if (!usage) return
        saveStep(usage)
        const tokens = usage.inputTokens + usage.outputTokens
        spend(usage, { context: usage.inputTokens > 0 ? { tokens, window } : null })
      })
    },

    repair: (drops) =>
      store.transaction(() => {
        sent.add({ kind: 'repair', drops })
        timeline.notice(place, 'info', `The server refused part of the history, so ${DROPPED[drops]}.`)
      }),

    compact(summary, item) {
      const steps = store.items.latestPlan(threadId).map(({ step, status }) => `\n- [${status}] ${step}`)
      const plan = steps.length > 0 ? `\n\nYour plan:${steps.join('')}` : ''
      store.transaction(() => {
        sent.compact(
          contextMessage('user', 'summary', `The work so far, in place of its history:\n\n${summary}${plan}`),
        )
        item.finish('completed', { summary })
        const { context } = runtime.thread
        const tokens = Math.ceil(sent.length.bytes / BYTES_PER_TOKEN)
        store.threads.update(threadId, { context: context && { ...context, tokens } })
      })
    },
  }

  /** Adds to the user's request at the next step, so that a compaction keeps it word for word. The window shows it already. */
  const amend = (text: string): void => void amendments.push(text)

  return { transcript, sent, say, amend, notice, passOnNotices, warn, count, usage: () => used }
}

export type Recorder = ReturnType<typeof createRecorder>
