import type { Handlers } from '../../shared/methods.ts'
import { accessHandlers } from './access-handlers.ts'
import { checkHandlers } from './check-handlers.ts'
import { contestHandlers } from './contest-handlers.ts'
import { desktopHandlers } from './desktop-handlers.ts'
import type { Engine } from './engine.ts'
import { forkHandlers } from './fork-handlers.ts'
import { headlessHandlers } from './headless-handlers.ts'
import { historyHandlers } from './history-handlers.ts'
import { knowledgeHandlers } from './knowledge-handlers.ts'
import { landingHandlers } from './landing-handlers.ts'
import { mcpHandlers } from './mcp-handlers.ts'
import { relinkHandlers } from './relink-handlers.ts'
import { reviewHandlers } from './review-handlers.ts'
import { settingsHandlers } from './settings-handlers.ts'
import type { Subscriptions } from './subscriptions.ts'
import { threadHandlers } from './thread-handlers.ts'
import { sourceFor } from './topics.ts'
import { webHandlers } from './web-handlers.ts'

/** The one table from protocol method to code. */
export function handlersFor(engine: Engine, subscriptions: Subscriptions): Handlers {
  return {
    ...settingsHandlers(engine),
    ...accessHandlers(engine),
    ...relinkHandlers(engine),
    ...threadHandlers(engine),
    ...forkHandlers(engine),
    ...checkHandlers(engine),
    ...reviewHandlers(engine),
    ...landingHandlers(engine),
    ...contestHandlers(engine),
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
