import type { Handlers } from '../../shared/methods.ts'
import { commitChanges, draftCommit, listChanges, openInEditor } from '../threads/changes.ts'
import { readOutput } from '../threads/command-output.ts'
import { exportThread } from '../threads/export.ts'
import { forkThread } from '../threads/fork.ts'
import type { Engine } from './engine.ts'

/** The part of the table for changes, undo and storage. */
export function reviewHandlers(engine: Engine) {
  const { lists, undo, storage, threads } = engine
  return {
    'changes/list': ({ threadId, scope }) => listChanges(engine, threadId, scope),
    'changes/read': ({ fileId }) => lists.read(fileId),
    'changes/revert': ({ threadId, scope, fileId, hunk }) => undo.revert(threadId, scope, fileId, hunk),
    'changes/restore': ({ threadId, revertId }) => undo.restore(threadId, revertId),
    'changes/open': (params) => openInEditor(engine, params.threadId, params.path, params.line),
    'commit/draft': ({ threadId }) => draftCommit(engine, threadId),
    'commit/create': ({ threadId, ...order }) => commitChanges(engine, threads.runtime(threadId), order),

    'undo/preview': ({ action, turnId, ...choice }) => undo.preview({ action, turnId }, choice),
    'undo/apply': ({ action, turnId, ...choice }) => undo.apply({ action, turnId }, choice).then(() => {}),
    'thread/fork': (params) => forkThread(engine, threads, undo, params),

    'command/output': ({ itemId, offset }) => readOutput(engine, itemId, offset),
    'thread/export': ({ threadId, format }) => exportThread(engine, threadId, format),

    'storage/read': () => storage.read(),
    'storage/setCap': ({ megabytes }) => storage.setCap(megabytes),
    'storage/clear': ({ what }) => storage.clear(what),
  } satisfies Partial<Handlers>
}
