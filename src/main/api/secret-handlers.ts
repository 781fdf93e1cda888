import type { Handlers } from '../../shared/methods.ts'
import type { Engine } from './engine.ts'

export function secretHandlers({ secrets }: Engine) {
  return {
    'secret/files': ({ projectId }) => secrets.filesOf(projectId),
    'secret/reveal': ({ projectId, file, revealed }) => secrets.reveal(projectId, file, revealed),
  } satisfies Partial<Handlers>
}
