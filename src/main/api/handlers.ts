import type { Handlers } from '../../shared/methods.ts'
import { accessHandlers } from './access-handlers.ts'
import { checkHandlers } from './check-handlers.ts'
import { desktopHandlers } from './desktop-handlers.ts'
import type { Engine } from './engine.ts'
import { headlessHandlers } from './headless-handlers.ts'
import { historyHandlers } from './history-handlers.ts'
import { knowledgeHandlers } from './knowledge-handlers.ts'
import { mcpHandlers } from './mcp-handlers.ts'
import { modelHandlers } from './model-handlers.ts'
import { parallelHandlers } from './parallel-handlers.ts'
import { reviewHandlers } from './review-handlers.ts'
import { secretHandlers } from './secret-handlers.ts'
import type { Subscriptions } from './subscriptions.ts'
import { terminalHandlers } from './terminal-handlers.ts'
import { threadHandlers } from './thread-handlers.ts'
import { sourceFor } from './topics.ts'
import { webHandlers } from './web-handlers.ts'

/** The one table from protocol method to service. */
export function handlersFor(engine: Engine, subscriptions: Subscriptions): Handlers {
  return {
    ...modelHandlers(engine),
    ...accessHandlers(engine),
    ...threadHandlers(engine),
    ...terminalHandlers(engine),
    ...checkHandlers(engine),
    ...reviewHandlers(engine),
    ...parallelHandlers(engine),
    ...historyHandlers(engine),
    ...knowledgeHandlers(engine),
    ...mcpHandlers(engine),
    ...webHandlers(engine),
    ...secretHandlers(engine),
    ...desktopHandlers(engine),
    ...headlessHandlers(engine, subscriptions),

    'subscription/open': ({ subscription, topic }) => subscriptions.open(subscription, () => sourceFor(engine, topic)),
    'subscription/ack': ({ subscription, seq }) => subscriptions.acknowledge(subscription, seq),
    'subscription/close': ({ subscription }) => subscriptions.close(subscription),
  }
}
