import type { Project } from '../../../../shared/threads.ts'
import { useAnswer } from '../../../connection/answer.ts'
import { call } from '../../../connection/engine.ts'

/** What the project's manifests offer and what is remembered of its checks, read again whenever `moment` changes. */
export const useFound = ({ id: projectId }: Project, moment = '') =>
  useAnswer(`${projectId} ${moment}`, () => call('checks/read', { projectId }))
