import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Handlers, Params } from '../../shared/methods.ts'
import type { Thread } from '../../shared/threads.ts'
import { draftCommit, listChanges, openInEditor } from '../review/changes.ts'
import { readOutput } from '../review/command-output.ts'
import { copyThread } from '../review/fork.ts'
import { exportThread } from '../review/hand-off.ts'
import { checkMessage, enqueue } from '../threads/queue.ts'
import { checksOf } from '../threads/receipts.ts'
import { proposeChecks } from '../workspace/checks/propose.ts'
import type { Engine } from './engine.ts'
import { projectAt } from './projects.ts'

async function fork(engine: Engine, { turnId, at, rewind, text }: Params<'thread/fork'>): Promise<Thread> {
  const { store, undo, threads } = engine
  if (text !== null) checkMessage(text)
  const { threadId } = store.turns.get(turnId)
  const turns = store.turns.all(threadId)
  const count = turns.findIndex(({ id }) => id === turnId) + Number(at === 'after')
  const [kept, dropped] = [turns.slice(0, count), turns.slice(count)]
  if (kept.some(({ status }) => status === 'running'))
    throw new Refusal('That turn has not ended yet. Wait for it, or stop it.')
  if (rewind && dropped[0]) await undo.apply({ action: 'rewind', turnId: dropped[0].id }, rewind.picked)

  const rewound = new Set(dropped.map(({ id }) => store.turns.get(id).undoneBy))
  const filesDiffer =
    (!rewind && dropped.some((turn) => turn.undo !== 'none' && turn.undo !== 'undone')) ||
    store.edits.ofThread(threadId).some((edit) => edit.keeper !== edit.turnId && !rewound.has(edit.keeper))
  const copy = await copyThread(engine, store.threads.get(threadId), kept, filesDiffer)
  // The fork is made by now, so a message that cannot start waits in its queue.
  const attachments = (at === 'before' && store.items.firstMessageIn(turnId)?.attachments) || []
  if (text !== null) {
    await threads
      .start(copy.id, { kind: 'message', text, attachments: attachments.map(({ id }) => id) })
      .catch(() => enqueue(engine, copy.id, 'next', { text, attachments }))
  }
  return store.threads.get(copy.id)
}

/** The part of the table for changes, undo, checks and storage. */
export function reviewHandlers(engine: Engine) {
  const { store, feed, lists, undo, storage, threads, sandbox, permissions } = engine
  return {
    'changes/list': ({ threadId, scope }) => listChanges(engine, threadId, scope),
    'changes/read': ({ fileId }) => lists.read(fileId),
    'changes/revert': ({ threadId, scope, fileId, hunk }) => undo.revert(threadId, scope, fileId, hunk),
    'changes/restore': ({ threadId, revertId }) => undo.restore(threadId, revertId),
    'changes/open': (params) => openInEditor(engine, params.threadId, params.path, params.line),
    'commit/draft': ({ threadId }) => draftCommit(engine, threadId),
    'commit/create': ({ threadId, fileIds, message }) =>
      lists
        .commit(fileIds, message, sandbox.environment)
        .finally(() => feed.thread(threadId, { type: 'changes/stirred' })),

    'undo/preview': ({ picked, ...reversal }) => undo.preview(reversal, picked),
    'undo/apply': ({ picked, ...reversal }) => undo.apply(reversal, picked).then(() => {}),
    'thread/fork': (params) => fork(engine, params),

    'checks/propose'({ projectId }) {
      const root = store.projects.get(projectId).path
      return permissions.isGranted(root) ? proposeChecks(root) : []
    },
    'project/setChecks': ({ projectId, checks }) =>
      void projectAt(engine, store.projects.get(projectId).path, { checks }),
    'thread/setChecks': ({ threadId, checks }) => void feed.updateThread(threadId, { checks }),
    async 'checks/rerun'({ turnId }) {
      const { threadId, receipt } = store.turns.get(turnId)
      const thread = store.threads.get(threadId)
      const root = store.threads.rootOf(thread)
      // Only the checks: a command that also edited must not edit again.
      const runs = new Map(store.runs.of(turnId).map((run) => [run.itemId, run]))
      const checks = (receipt?.checks ?? [])
        .filter(({ itemId }) => runs.get(itemId)?.alone)
        .map(({ command, folder }) => ({ command, cwd: path.resolve(root, folder) }))
      if (checks.length + checksOf(store, thread).commands.length === 0)
        throw new Refusal('There is no check to run on its own. Set a required check first.')
      await threads.start(threadId, { kind: 'checks', run: ({ verification }) => verification.rerun(checks) })
    },
    'command/output': ({ itemId, offset }) => readOutput(engine, itemId, offset),
    'thread/export': ({ threadId, format }) => exportThread(engine, threadId, format),

    'storage/read': () => storage.read(),
    'storage/setCap': ({ megabytes }) => storage.setCap(megabytes),
    'storage/clear': ({ what }) => storage.clear(what),
  } satisfies Partial<Handlers>
}
