import type { Handlers } from '../../shared/methods.ts'
import { notGranted } from '../access/path-check.ts'
import { keepAttempt, readContest, startContest } from '../threads/parallel/contests.ts'
import { handOver, landingJob, openPullRequest, preview } from '../threads/worktrees/bring-home.ts'
import { branchesOf } from '../worktrees/create.ts'
import type { Engine } from './engine.ts'
import { projectAt } from './projects.ts'

/** The part of the table for worktrees and best of N. */
export function parallelHandlers(engine: Engine) {
  const { store, threads, archive, permissions, sandbox } = engine
  return {
    'project/branches'({ projectId }) {
      const { path } = store.projects.get(projectId)
      if (!permissions.isGranted(path)) throw notGranted(path)
      return branchesOf({ home: path, env: sandbox.environment })
    },
    'project/setWorktreeSetup': ({ projectId, setup }) =>
      void projectAt(engine, store.projects.get(projectId).path, { worktreeSetup: setup }),

    'landing/preview': ({ threadId, method }) => preview(engine, threadId, method),
    async 'landing/start'(params) {
      await threads.start(params.threadId, landingJob(engine, params))
    },
    'landing/handOver': ({ threadId, method }) => handOver(engine, threads, threadId, method),
    'landing/publish': ({ threadId, message }) => openPullRequest(engine, threads, threadId, message),

    'contest/start': (params) => startContest(engine, threads, params),
    'contest/read': ({ contestId }) => readContest(engine, contestId),
    'contest/keep': ({ threadId }) => keepAttempt(engine, archive, threadId),
  } satisfies Partial<Handlers>
}
