import { readFile } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import { endedByMode, setMode } from '../threads/modes.ts'
import { contextOf } from '../threads/step-context.ts'
import type { Request } from '../threads/threads.ts'
import type { Engine } from './engine.ts'

/** The part of the table for threads, their turns, and what is sent in them. */
export function threadHandlers(engine: Engine) {
  const { store, feed, threads, timeline, overview, warrantHome, attachments } = engine

  async function start(threadId: ThreadId, request: Request): Promise<void> {
    overview.lookForFolders()
    await threads.start(threadId, request)
  }

  return {
    'thread/create': ({ projectId }) => threads.create(store.projects.get(projectId)),
    'thread/list'({ after }) {
      const last = store.threads.get(after)
      return store.threads.page(last.projectId, last)
    },
    'thread/items': ({ threadId, before, count }) => timeline.page(threadId, before, count),
    'thread/setMode': ({ threadId, mode }) => setMode(engine, threads.runtimes, threadId, { mode }),
    'thread/previewMode': ({ threadId, to }) => endedByMode(engine, threads.runtimes, threadId, to),
    'thread/setModel': ({ threadId, choice }) => void feed.updateThread(threadId, { model: choice }),
    'thread/setSpendingLimit': ({ threadId, dollars }) =>
      void feed.updateThread(threadId, { spendingLimit: dollars === null ? null : { dollars, from: 0 } }),
    'thread/compact': ({ threadId }) => start(threadId, { kind: 'compact' }),

    'turn/start': ({ threadId, ...message }) => start(threadId, { kind: 'message', ...message }),
    'turn/continue': ({ threadId }) => start(threadId, { kind: 'continue' }),
    async 'turn/stop'({ threadId }) {
      if (!(await threads.cancelChecks(threadId))) await threads.stop(threadId)
    },

    'queue/add': ({ threadId, when, text, attachments: ids }) => threads.queue(threadId, when, text, ids),
    'queue/edit': ({ text, ...message }) =>
      engine.queue.edit({ ...message, text: engine.secrets.of(store.queue.get(message.id).threadId).hide(text) }),
    'queue/remove': ({ id }) => void engine.queue.take(id),
    'queue/send': ({ id }) => start(store.queue.get(id).threadId, { kind: 'queued', id }),

    'context/steps': ({ threadId, before }) =>
      store.steps.page(threadId, before).map(({ origin: _origin, ...step }) => step),
    'context/read': ({ threadId, step }) => contextOf(store, threadId, step),

    async 'image/read'({ itemId, index = 0 }) {
      const { threadId, body } = store.items.get(itemId)
      const image = body.type === 'image_view' ? body : body.type === 'mcp_tool_call' && body.images[index]
      if (!image) throw new Refusal('That item is not an image.')
      return `data:${image.mime};base64,${await readFile(path.join(warrantHome.images(threadId), image.file), 'base64')}`
    },
    'attachment/add': ({ threadId, name, data }) =>
      attachments.add(store.threads.get(threadId).id, name, Buffer.from(data, 'base64')),
    'attachment/read': ({ threadId, id }) => attachments.read(threadId, id),
    async 'attachment/remove'({ threadId, id }) {
      if (!store.items.hasAttachment(threadId, id)) await attachments.remove(threadId, id)
    },
  } satisfies Partial<Handlers>
}
