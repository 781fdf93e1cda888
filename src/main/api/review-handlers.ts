import type { Handlers } from '../../shared/methods.ts'
import { draftCommit, listChanges, openInEditor } from '../review/changes.ts'
import { readOutput } from '../review/command-output.ts'
import { forkThread } from '../review/fork.ts'
import { exportThread } from '../review/hand-off.ts'
import { rerunJob } from '../review/rerun.ts'
import { proposeChecks } from '../workspace/checks/propose.ts'
import type { Engine } from './engine.ts'
import { projectAt } from './projects.ts'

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
    'thread/fork': (params) => forkThread(engine, threads, undo, params),

    'checks/propose'({ projectId }) {
      const root = store.projects.get(projectId).path
      return permissions.isGranted(root) ? proposeChecks(root) : []
    },
    'project/setChecks': ({ projectId, checks }) =>
      void projectAt(engine, store.projects.get(projectId).path, { checks }),
    'thread/setChecks': ({ threadId, checks }) => void feed.updateThread(threadId, { checks }),
    async 'checks/rerun'({ turnId }) {
      await threads.start(store.turns.get(turnId).threadId, rerunJob(store, turnId))
    },
    'command/output': ({ itemId, offset }) => readOutput(engine, itemId, offset),
    'thread/export': ({ threadId, format }) => exportThread(engine, threadId, format),

    'storage/read': () => storage.read(),
    'storage/setCap': ({ megabytes }) => storage.setCap(megabytes),
    'storage/clear': ({ what }) => storage.clear(what),
  } satisfies Partial<Handlers>
}
