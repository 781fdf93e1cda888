import type { Handlers } from '../../shared/methods.ts'
import { readOutput } from '../threads/command-output.ts'
import { openInEditor } from '../threads/editor.ts'
import { exportThread } from '../threads/export.ts'
import type { Engine } from './engine.ts'

/** The part of the table for changes, undo and storage. */
export function reviewHandlers(engine: Engine) {
  const { lists, undo, storage, threads } = engine
  return {
    'changes/list': ({ threadId, scope }) => engine.changes.list(threadId, scope),
    'changes/read': ({ fileId }) => lists.read(fileId),
    'changes/revert': ({ threadId, scope, fileId, hunk }) => undo.revert(threadId, scope, fileId, hunk),
    'changes/restore': ({ threadId, revertId }) => undo.restore(threadId, revertId),
    'changes/open': (params) =>
      openInEditor(engine.store, engine.permissions, engine.sandbox, params.threadId, params.path, params.line),
    'commit/draft': ({ threadId }) => engine.commits.draft(threadId),
    'commit/create': ({ threadId, ...order }) => engine.commits.create(threads.runtime(threadId), order),

    'undo/preview': ({ action, turnId, ...choice }) => undo.preview({ action, turnId }, choice),
    'undo/apply': ({ action, turnId, ...choice }) => undo.apply({ action, turnId }, choice).then(() => {}),
    'thread/fork': (params) => engine.forks.fork(params),

    'command/output': ({ itemId, offset }) => readOutput(engine.store, engine.warrantHome, itemId, offset),
    'thread/export': ({ threadId, format }) => exportThread(engine, threadId, format),

    'storage/read': () => storage.read(),
    'storage/setCap': ({ megabytes }) => storage.setCap(megabytes),
    'storage/clear': ({ what }) => storage.clear(what),
  } satisfies Partial<Handlers>
}
