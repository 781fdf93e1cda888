import { addUsage, formatDollars, type Usage } from '../../shared/models.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from './feed.ts'

export function isOverspent({ spendingLimit: limit, usage }: Thread): boolean {
  return limit !== null && usage.dollars >= limit.from + limit.dollars
}

/** Why the thread must pause, if it or a thread above it has spent its limit. */
export function overspending(store: Store, thread: Thread): string | null {
  const payer = store.threads.lineOf(thread).find(isOverspent)
  if (!payer?.spendingLimit) return null
  const cost = `has cost ${formatDollars(payer.usage.dollars)} and reached its spending limit`
  return payer.id === thread.id
    ? `The thread ${cost}. Continue allows ${formatDollars(payer.spendingLimit.dollars)} more.`
    : `The thread that started this one ${cost}. Continue that thread, or raise its limit.`
}

/** What a child spends counts for every thread above it too. */
export function charge(store: Store, feed: Feed, thread: Thread, usage: Usage, changes: Partial<Thread>): void {
  for (const payer of store.threads.lineOf(thread))
    feed.updateThread(payer.id, { usage: addUsage(payer.usage, usage), ...(payer === thread && changes) })
}
