import type { Handlers } from '../../shared/methods.ts'
import { notGranted } from '../access/path-check.ts'
import { branchesOf } from '../worktrees/create.ts'
import type { Engine } from './engine.ts'
import { projectAt } from './projects.ts'

/** The part of the table for worktrees and best of N. */
export function parallelHandlers(engine: Engine) {
  const { store, threads, permissions, sandbox } = engine
  return {
    'project/branches'({ projectId }) {
      const { path } = store.projects.get(projectId)
      if (!permissions.isGranted(path)) throw notGranted(path)
      return branchesOf({ root: path, env: sandbox.environment })
    },
    'project/setWorktreeSetup': ({ projectId, setup }) =>
      void projectAt(engine, store.projects.get(projectId).path, { worktreeSetup: setup }),

    'landing/preview': ({ threadId, method }) => engine.landings.preview(threadId, method),
    async 'landing/start'({ threadId, ...order }) {
      await threads.start(threadId, { kind: 'landing', ...order })
    },
    'landing/handOver': ({ threadId, method }) => engine.landings.handOver(threadId, method),
    'landing/publish': ({ threadId, message }) => engine.landings.openPullRequest(threadId, message),

    'contest/start': (params) => engine.contests.start(params),
    'contest/read': ({ contestId }) => engine.contests.read(contestId),
    'contest/keep': ({ threadId }) => engine.contests.keep(threadId),
  } satisfies Partial<Handlers>
}
