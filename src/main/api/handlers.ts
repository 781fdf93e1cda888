import { readFile } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { openShell } from '../sandbox/shell.ts'
import { contextOf } from '../threads/context.ts'
import { editQueued, takeQueued } from '../threads/queue.ts'
import type { Request } from '../threads/threads.ts'
import { desktopHandlers } from './desktop-handlers.ts'
import type { Engine } from './engine.ts'
import { realFolder } from './folders.ts'
import { historyHandlers } from './history-handlers.ts'
import type { Desktop } from './host.ts'
import { knowledgeHandlers } from './knowledge-handlers.ts'
import { mcpHandlers } from './mcp-handlers.ts'
import { parallelHandlers } from './parallel-handlers.ts'
import { openProject, openSample } from './projects.ts'
import { reviewHandlers } from './review-handlers.ts'
import type { Subscriptions } from './subscriptions.ts'
import { sourceFor } from './topics.ts'
import { webHandlers } from './web-handlers.ts'

/** The one table from protocol method to service. */
export function handlersFor(engine: Engine, subscriptions: Subscriptions): Handlers {
  const {
    store,
    feed,
    threads,
    timeline,
    permissions,
    approvals,
    sandbox,
    connections,
    folders,
    overview,
    host,
    home,
    attachments,
  } = engine

  async function start(threadId: ThreadId, request: Request): Promise<void> {
    overview.lookForFolders()
    await threads.start(threadId, request)
  }

  function desktop(): Desktop {
    if (!host.desktop) throw new Refusal('Only the desktop app can do that.')
    return host.desktop
  }

  function inBrowser<Value>(act: () => Value): Value {
    if (host.desktop) throw new Refusal("On the desktop, only the system's own dialog chooses a folder.")
    return act()
  }

  return {
    ...reviewHandlers(engine),
    ...parallelHandlers(engine),
    ...historyHandlers(engine),
    ...knowledgeHandlers(engine),
    ...mcpHandlers(engine),
    ...webHandlers(engine),
    ...desktopHandlers(engine),

    'subscription/open': ({ subscription, topic }) => subscriptions.open(subscription, () => sourceFor(engine, topic)),
    'subscription/ack': ({ subscription, seq }) => subscriptions.acknowledge(subscription, seq),
    'subscription/close': ({ subscription }) => subscriptions.close(subscription),

    'provider/discover': () => connections.discover(),
    'provider/test': ({ draft }) => connections.test(draft),
    'provider/connect': ({ draft, model }) => connections.connect(draft, model).then(() => overview.refresh()),
    'provider/remove': ({ provider }) => connections.remove(provider).then(() => overview.refresh()),
    'model/list': ({ provider }) => connections.list(provider),
    'model/describe': ({ provider, model }) => connections.describe(provider, model),
    'model/setDefault': ({ choice }) => connections.setDefault(choice).then(() => overview.refresh()),
    'setup/refresh': () => sandbox.probeAgain().then(() => overview.refresh()),

    async 'folder/choose'({ create }) {
      const picked = await desktop().chooseFolder(create)
      return picked === null ? null : folders.choose(picked, create)
    },
    'folder/list': (params) => inBrowser(() => folders.list(params.path)),
    'folder/pick': (params) => inBrowser(() => folders.choose(params.path, params.create)),

    'project/open': (params) => openProject(engine, folders.pathOf(params), params.mode),
    'project/openSample': () => openSample(engine),
    'project/consent': ({ projectId, digest, given }) => permissions.answerProjectRules(projectId, digest, given),

    'thread/create': ({ projectId }) => threads.create(store.projects.get(projectId)),
    'thread/list'({ after }) {
      const last = store.threads.get(after)
      return store.threads.page(last.projectId, last)
    },
    'thread/items': ({ threadId, before, count }) => timeline.page(threadId, before, count),
    'thread/setMode': ({ threadId, mode }) => threads.setAccess(threadId, { mode }),
    'thread/setModel': ({ threadId, choice }) => void feed.updateThread(threadId, { model: choice }),
    'thread/setSpendingLimit': ({ threadId, dollars }) =>
      void feed.updateThread(threadId, { spendingLimit: dollars === null ? null : { dollars, from: 0 } }),
    'thread/compact': ({ threadId }) => start(threadId, { kind: 'compact' }),

    'turn/start': ({ threadId, ...message }) => start(threadId, { kind: 'message', ...message }),
    'turn/continue': ({ threadId }) => start(threadId, { kind: 'continue' }),
    'turn/stop': ({ threadId }) => threads.stop(threadId),

    'queue/add': ({ threadId, when, text, attachments: ids }) => threads.queue(threadId, when, text, ids),
    'queue/edit': (message) => editQueued(engine, message),
    'queue/remove': ({ id }) => void takeQueued(engine, id),
    'queue/send': ({ id }) => start(store.queue.get(id).threadId, { kind: 'queued', id }),

    'context/steps': ({ threadId, before }) =>
      store.steps.page(threadId, before).map(({ origin: _origin, ...step }) => step),
    'context/read': ({ threadId, step }) => contextOf(store, threadId, step),

    async 'image/read'({ itemId, index = 0 }) {
      const { threadId, body } = store.items.get(itemId)
      const image = body.type === 'image_view' ? body : body.type === 'mcp_tool_call' && body.images[index]
      if (!image) throw new Refusal('That item is not an image.')
      return `data:${image.mime};base64,${await readFile(path.join(home.images(threadId), image.file), 'base64')}`
    },
    'attachment/add': ({ threadId, name, data }) =>
      attachments.add(store.threads.get(threadId).id, name, Buffer.from(data, 'base64')),
    'attachment/read': ({ threadId, id }) => attachments.read(threadId, id),
    async 'attachment/remove'({ threadId, id }) {
      if (!store.items.hasAttachment(threadId, id)) await attachments.remove(threadId, id)
    },

    'approval/decide': ({ itemId, decision }) => approvals.decide(itemId, decision),

    async 'grant/add'(params) {
      const folder = folders.pathOf(params)
      permissions.addFolder(store.projects.get(params.projectId).id, folder, params.access, sharedGitFolderOf(folder))
      // It may replace a wider grant of the same folder.
      await threads.enforceGrants()
    },
    'grant/accept'({ itemId, scope }) {
      const { threadId, body } = store.items.get(itemId)
      const offer = body.type === 'command_execution' && body.obstacle?.offer
      if (!offer) throw new Refusal('That item offers no grant.')
      permissions.widen(permissions.holderFor(store.threads.get(threadId), scope), offer)
    },
    async 'grant/revoke'({ grantId }) {
      permissions.revokeGrant(grantId)
      await threads.enforceGrants()
    },
    'rule/add': ({ projectId, ...rule }) =>
      permissions.addRules({ projectId: store.projects.get(projectId).id, threadId: null }, [rule]),
    async 'rule/revoke'({ ruleId }) {
      const revoked = permissions.revokeRule(ruleId)
      if (revoked) await threads.endAdmittedBy(revoked)
    },
    async 'host/revoke'({ hostId }) {
      const revoked = permissions.revokeHost(hostId)
      if (revoked) await threads.disconnect(revoked)
    },
    'tool/revoke': ({ id }) => permissions.revokeTool(id),

    'terminal/open': async ({ threadId, ...size }) =>
      openShell(sandbox, threadId, await realFolder(store.threads.get(threadId).cwd), size),
    'terminal/write': ({ terminalId, data }) => sandbox.terminals.get(terminalId).write(data),
    'terminal/resize': ({ terminalId, ...size }) => sandbox.terminals.find(terminalId)?.resize(size),
    async 'terminal/close'({ terminalId }) {
      await sandbox.terminals.find(terminalId)?.kill()
      await sandbox.terminals.survey()
    },
    'port/expose': ({ terminalId, port }) =>
      threads.bench(sandbox.terminals.get(terminalId).threadId).expose(terminalId, port),

    'link/open': ({ url }) => desktop().openLink(url),
  }
}
