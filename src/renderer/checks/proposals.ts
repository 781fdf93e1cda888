import type { Project } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { useAnswer } from '../ui/answer.ts'

export const useProposals = ({ id: projectId }: Project) =>
  useAnswer(projectId, () => call('checks/propose', { projectId }))
