import { create } from 'zustand'
import type { ThreadId } from '../../../shared/ids.ts'
import type { ChangeScope } from '../../../shared/review.ts'

const WHOLE_THREAD: ChangeScope = { kind: 'thread' }
const useScopes = create<Partial<Record<ThreadId, ChangeScope>>>(() => ({}))

export const useScope = (threadId: ThreadId) => useScopes((scopes) => scopes[threadId] ?? WHOLE_THREAD)

export function setScope(threadId: ThreadId, scope: ChangeScope): void {
  useScopes.setState({ [threadId]: scope })
}

export const keyOfScope = (scope: ChangeScope): string => (scope.kind === 'turn' ? scope.turnId : scope.kind)
