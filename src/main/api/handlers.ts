import type { Handlers } from '../../shared/methods.ts'
import { forkHandlers } from '../threads/forks.ts'
import { contestHandlers } from '../threads/parallel/contests.ts'
import { receiptHandlers } from '../threads/receipt-actions.ts'
import { landingHandlers } from '../threads/worktrees/landings.ts'
import { accessHandlers } from './access-handlers.ts'
import { chatGptHandlers } from './chatgpt-handlers.ts'
import { checkHandlers } from './check-handlers.ts'
import { desktopHandlers } from './desktop-handlers.ts'
import type { Engine } from './engine.ts'
import { headlessHandlers } from './headless-handlers.ts'
import { historyHandlers } from './history-handlers.ts'
import { knowledgeHandlers } from './knowledge-handlers.ts'
import { mcpHandlers } from './mcp-handlers.ts'
import { reviewHandlers } from './review-handlers.ts'
import { settingsHandlers } from './settings-handlers.ts'
import type { Subscriptions } from './subscriptions.ts'
import { threadHandlers } from './thread-handlers.ts'
import { sourceFor } from './topics.ts'
import { webHandlers } from './web-handlers.ts'

/** The one table from protocol method to code. */
export function handlersFor(engine: Engine, subscriptions: Subscriptions): Handlers {
  const { store, warrantHome, timeline, permissions, sandbox, snapshots, verdicts, receipts, changes } = engine
  const { worktrees, merges, threads, archive, undo, configure } = engine
  return {
    ...settingsHandlers(engine),
    ...chatGptHandlers(engine),
    ...accessHandlers(engine),
    ...threadHandlers(engine),
    ...forkHandlers(store, warrantHome, snapshots, verdicts, worktrees, threads, undo),
    ...checkHandlers(engine),
    ...receiptHandlers(store, warrantHome, receipts, threads),
    ...reviewHandlers(engine),
    ...landingHandlers(store, warrantHome, permissions, sandbox, threads, worktrees, merges),
    ...contestHandlers(store, warrantHome, timeline, verdicts, changes, threads, archive, configure),
    ...historyHandlers(engine),
    ...knowledgeHandlers(engine),
    ...mcpHandlers(engine),
    ...webHandlers(engine),
    ...desktopHandlers(engine),
    ...headlessHandlers(engine, subscriptions),

    'subscription/open': ({ subscription, topic }) => subscriptions.open(subscription, () => sourceFor(engine, topic)),
    'subscription/ack': ({ subscription, seq }) => subscriptions.acknowledge(subscription, seq),
    'subscription/close': ({ subscription }) => subscriptions.close(subscription),
  }
}
