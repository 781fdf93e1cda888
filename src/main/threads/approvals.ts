import { scopesOf, type ApprovalRequest, type Decision, type PendingApproval } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { ItemId } from '../../shared/ids.ts'
import type { BodyOf } from '../../shared/items.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Approver } from '../access/gate.ts'
import type { Permissions } from '../access/permissions.ts'
import { unprotect } from '../access/unprotected.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from './feed.ts'
import type { Place, Timeline } from './timeline.ts'

interface Waiting extends PendingApproval {
  settle(decision: Decision): void
}

/** The questions that wait for the user. They live here, so a reloaded window finds them again. */
export class Approvals {
  /** False in a headless run, where the answer is always no. */
  readonly attended: boolean
  readonly #store: Store
  readonly #feed: Feed
  readonly #timeline: Timeline
  readonly #permissions: Permissions
  readonly #waiting = new Map<ItemId, Waiting>()

  constructor(store: Store, feed: Feed, timeline: Timeline, permissions: Permissions, attended: boolean) {
    this.#store = store
    this.#feed = feed
    this.#timeline = timeline
    this.#permissions = permissions
    this.attended = attended
  }

  list(): PendingApproval[] {
    return [...this.#waiting.values()].map(({ itemId, threadId, request }) => ({ itemId, threadId, request }))
  }

  #publish(): void {
    this.#feed.app({ type: 'app/changed', changes: { approvals: this.list() } })
  }

  approverFor(place: Place): Approver {
    const keep = (body: Omit<BodyOf<'approval'>, 'type'>): void =>
      void this.#timeline.add(place, { type: 'approval', ...body })
    return {
      decidedByRule: (request, decision) => keep({ request, decision, decidedBy: 'rule' }),
      ask: async (request, signal) => {
        signal.throwIfAborted()
        if (this.attended) return this.#ask(place, request, signal)
        keep({ request, decision: { verdict: 'deny', message: '' }, decidedBy: 'nobody' })
        return null
      },
    }
  }

  async #ask(place: Place, request: ApprovalRequest, signal: AbortSignal): Promise<Decision> {
    const item = this.#timeline.start<BodyOf<'approval'>>(place, {
      type: 'approval',
      request,
      decision: null,
      decidedBy: null,
    })
    const { promise, resolve, reject } = Promise.withResolvers<Decision>()
    const withdraw = (): void => reject(signal.reason)
    signal.addEventListener('abort', withdraw)
    this.#waiting.set(item.id, { itemId: item.id, threadId: place.threadId, request, settle: resolve })
    this.#publish()
    try {
      const decision = await promise
      item.finish('completed', { decision, decidedBy: 'user' })
      return decision
    } finally {
      signal.removeEventListener('abort', withdraw)
      this.#waiting.delete(item.id)
      this.#publish()
      item.finish('interrupted')
    }
  }

  async #remember(
    request: ApprovalRequest,
    thread: Thread,
    scope: 'thread' | 'always',
    prefixes: string[],
  ): Promise<void> {
    const holder = this.#permissions.holderFor(thread, scope)
    if (request.kind === 'irreversible')
      unprotect(
        this.#store,
        this.#permissions,
        thread,
        scope,
        request.paths.map(({ path }) => path),
      )
    if (request.kind === 'folder') this.#permissions.widen(holder, request)
    if (request.kind === 'host') this.#permissions.allowHost(holder, request)
    if (request.kind === 'tool') this.#permissions.allowTool(holder, request)
    if (request.kind !== 'command') return
    if (prefixes.length === 0) throw new Refusal('Give at least one rule to remember.')
    const effect = request.sandboxed ? 'allow' : 'allow-outside'
    await this.#permissions.addRules(
      holder,
      prefixes.map((prefix) => ({ effect, prefix })),
    )
  }

  /** When this throws, the question is still open. */
  async decide(itemId: ItemId, decision: Decision): Promise<void> {
    const waiting = this.#waiting.get(itemId)
    if (!waiting) throw new Refusal('That question is no longer open.')
    if (decision.verdict === 'allow') {
      const { request, threadId } = waiting
      if (!scopesOf(request).includes(decision.scope))
        throw new Refusal(`This can be allowed only: ${scopesOf(request).join(', ')}.`)
      const lacksAnswer = request.kind === 'question' ? !decision.answer?.trim() : decision.answer?.trim() === ''
      if (lacksAnswer) throw new Refusal(request.kind === 'plan' ? 'The plan is empty.' : 'Give an answer, or decline.')
      if (decision.scope !== 'once')
        await this.#remember(request, this.#store.threads.get(threadId), decision.scope, decision.rules)
    }
    waiting.settle(decision)
  }
}
