import {
  type ApprovalRequest,
  type Decision,
  type RuleText,
  type PendingApproval,
  scopesOf,
} from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { ItemId } from '../../shared/ids.ts'
import type { BodyOf } from '../../shared/items.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Approver } from '../access/gate.ts'
import type { Permissions } from '../access/permissions.ts'
import { forbidding } from '../access/restrictions.ts'
import type { Store } from '../store/store.ts'
import { untilAborted } from '../system/waiting.ts'
import type { Place, Timeline } from './timeline.ts'

/** The questions that wait for the user. They live here, so a reloaded window finds them again. */
export function createApprovals(store: Store, timeline: Timeline, permissions: Permissions, attended: boolean) {
  const waiting = new Map<ItemId, PendingApproval & { settle(decision: Decision): void }>()

  const list = (): PendingApproval[] =>
    [...waiting.values()].map(({ itemId, threadId, request }) => ({ itemId, threadId, request }))
  const publish = (): void => store.feed.app({ type: 'app/changed', changes: { approvals: list() } })

  async function ask(place: Place, request: ApprovalRequest, signal: AbortSignal): Promise<Decision> {
    const body: BodyOf<'approval'> = { type: 'approval', request, decision: null, decidedBy: null }
    const item = timeline.start(place, body)
    const { promise, resolve } = Promise.withResolvers<Decision>()
    waiting.set(item.id, { itemId: item.id, threadId: place.threadId, request, settle: resolve })
    publish()
    try {
      const decision = await untilAborted(promise, signal)
      item.finish('completed', { decision, decidedBy: 'user' })
      return decision
    } finally {
      waiting.delete(item.id)
      publish()
      item.finish('interrupted')
    }
  }

  /** In a headless run the answer is always no. */
  function approverFor(place: Place): Approver {
    const keep = (request: ApprovalRequest, decision: Decision, decidedBy: 'rule' | 'nobody'): void =>
      void timeline.add(place, { type: 'approval', request, decision, decidedBy })
    return {
      decidedByRule: (request, decision) => keep(request, decision, 'rule'),
      async ask(request, signal) {
        signal.throwIfAborted()
        const setting = forbidding(request, permissions.restrictions.in(store.threads.get(place.threadId).projectId))
        if (setting) {
          const decision = { verdict: 'deny', message: `This is ruled out by ${setting}.` } as const
          keep(request, decision, 'rule')
          return decision
        }
        if (attended) return ask(place, request, signal)
        keep(request, { verdict: 'deny', message: '' }, 'nobody')
        return null
      },
    }
  }

  async function remember(request: ApprovalRequest, thread: Thread, scope: 'thread' | 'always', prefixes: string[]) {
    const holder = permissions.holderFor(thread, scope)
    if (request.kind === 'irreversible') {
      const paths = request.paths.map(({ path }) => path)
      permissions.unprotect(thread, scope, paths)
    }
    if (request.kind === 'folder') permissions.widen(holder, request)
    if (request.kind === 'host') permissions.allowHost(holder, request)
    if (request.kind === 'tool') permissions.allowTool(holder, request)
    if (request.kind !== 'command') return
    if (prefixes.length === 0) throw new Refusal('Give at least one rule to remember.')
    const rules = prefixes.map((prefix): RuleText => ({
      effect: request.sandboxed ? 'allow' : 'allow-outside',
      prefix,
    }))
    await permissions.addRules(holder, rules)
  }

  /** When this throws, the question is still open. */
  async function decide(itemId: ItemId, decision: Decision): Promise<void> {
    const question = waiting.get(itemId)
    if (!question) throw new Refusal('That question is no longer open.')
    if (decision.verdict === 'allow') {
      const { request, threadId } = question
      const { scope, answer, rules } = decision
      const scopes = scopesOf(request)
      if (!scopes.includes(scope)) throw new Refusal(`This can be allowed only: ${scopes.join(', ')}.`)
      const lacksAnswer = request.kind === 'question' ? !answer?.trim() : answer?.trim() === ''
      if (lacksAnswer) throw new Refusal(request.kind === 'plan' ? 'The plan is empty.' : 'Give an answer, or decline.')
      if (scope !== 'once') await remember(request, store.threads.get(threadId), scope, rules)
    }
    question.settle(decision)
  }

  return { attended, list, approverFor, decide }
}

export type Approvals = ReturnType<typeof createApprovals>
