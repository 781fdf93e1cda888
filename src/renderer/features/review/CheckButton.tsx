import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { Button } from '../../ui/Button.tsx'
import { setScope } from './scope.ts'

/** The receipt comes in the timeline, and the tab turns to the changes that it speaks of. */
export function CheckButton({ thread: { id: threadId, state, archived } }: { thread: Thread }) {
  const running = state === 'running'

  function check(): void {
    setScope(threadId, { kind: 'uncommitted' })
    attempt(call('checks/run', { threadId, what: 'uncommitted' }))
  }

  if (archived) return null
  return (
    <Button
      disabled={running}
      title={
        running
          ? 'Wait for the running turn, or stop it'
          : 'Run the checks on everything uncommitted, whoever changed it'
      }
      onClick={check}
    >
      Check
    </Button>
  )
}
