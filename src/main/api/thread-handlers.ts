import { readFile } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import { openShell } from '../terminals/user-shell.ts'
import { attachmentsOf } from '../threads/attachments.ts'
import { readOutput } from '../threads/command-output.ts'
import { contextOf } from '../threads/step-context.ts'
import type { TurnInput } from '../threads/turn-input.ts'
import type { Engine } from './engine.ts'
import { realFolder } from './folders.ts'

/** Threads, their turns, what is sent in them, and their terminals. */
export function threadHandlers({ store, warrantHome, threads, timeline, overview, secrets, sandbox }: Engine) {
  const attachments = (threadId: ThreadId) => attachmentsOf(warrantHome, threadId)

  async function start(threadId: ThreadId, input: TurnInput): Promise<void> {
    overview.lookForFolders()
    await threads.start(threadId, input)
  }

  return {
    'thread/create': ({ projectId }) => threads.enforcement.asSettingsAllow(store.threads.create(projectId)),
    'thread/list'({ after }) {
      const last = store.threads.get(after)
      return store.threads.page(last.projectId, last)
    },
    'thread/items': ({ threadId, before, count }) => timeline.page(threadId, before, count),
    'thread/setMode': ({ threadId, mode }) => threads.enforcement.chooseMode(threadId, mode),
    'thread/previewMode': ({ threadId, to }) => threads.enforcement.endedByMode(threadId, to),
    'thread/setModel': ({ threadId, choice }) => void store.threads.update(threadId, { model: choice }),
    'thread/setSpendingLimit': ({ threadId, dollars }) =>
      void store.threads.update(threadId, { spendingLimit: dollars === null ? null : { dollars, from: 0 } }),
    'thread/compact': ({ threadId }) => start(threadId, { kind: 'compact' }),

    'turn/start': ({ threadId, ...message }) => start(threadId, { kind: 'message', ...message }),
    'turn/continue': ({ threadId }) => start(threadId, { kind: 'continue' }),
    async 'turn/stop'({ threadId }) {
      if (!(await threads.cancelChecks(threadId))) await threads.stop(threadId)
    },

    'queue/add': threads.queue,
    'queue/edit': ({ text, ...message }) =>
      store.queue.edit({ ...message, text: secrets.of(store.queue.get(message.id).threadId).hide(text) }),
    'queue/remove': ({ id }) => void store.queue.take(id),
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
      attachments(store.threads.get(threadId).id).add(name, Buffer.from(data, 'base64')),
    'attachment/read': ({ threadId, id }) => attachments(threadId).read(id),
    async 'attachment/remove'({ threadId, id }) {
      if (!store.items.hasAttachment(threadId, id)) await attachments(threadId).remove(id)
    },

    'command/output': ({ itemId, offset }) => readOutput(store, warrantHome, itemId, offset),
    'terminal/open': async ({ threadId, ...size }) =>
      openShell(sandbox, threadId, await realFolder(store.threads.get(threadId).cwd), size),
    'terminal/write': ({ terminalId, data }) => sandbox.terminals.get(terminalId).write(data),
    'terminal/resize': ({ terminalId, ...size }) => sandbox.terminals.find(terminalId)?.resize(size),
    async 'terminal/close'({ terminalId }) {
      await sandbox.terminals.find(terminalId)?.kill()
      await sandbox.terminals.scanProcesses()
    },
    'port/expose': ({ terminalId, port }) =>
      threads.runtime(sandbox.terminals.get(terminalId).threadId).expose(terminalId, port),
  } satisfies Partial<Handlers>
}
