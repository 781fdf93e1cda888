import type { ThreadId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { focusComposer } from '../../state/composerFocus.ts'
import { useThread } from '../../state/threadState.ts'
import { Button } from '../../ui/Button.tsx'
import { withKeys } from '../../ui/keyboard/keyboard.ts'
import { Spinner } from '../../ui/Spinner.tsx'
import { Findings } from './Findings.tsx'

const stages = { checking: 'Running the project’s checks', comparing: 'Comparing with the old code and the old tests' }

/** A receipt in the making. */
export function LiveReceipt({ threadId }: { threadId: ThreadId }) {
  const progress = useThread(threadId, ({ checking }) => checking)
  const asking = useApp(({ approvals }) => approvals.some((approval) => approval.threadId === threadId))

  function stop(): void {
    focusComposer()
    attempt(call('turn/stop', { threadId }))
  }

  return (
    <article className="receipt card" aria-label="Checks in progress">
      <div className="receipt-head row wrap">
        <p className="receipt-verdict remark">
          <Spinner />
          <span className="fill">
            <b>Checking</b>{' '}
            <span className="soft">{asking ? 'Waiting for your answer' : stages[progress?.stage ?? 'checking']}</span>
          </span>
        </p>
        <div className="end">
          <Button title={withKeys('Stop the checks', 'turn/stop')} onClick={stop}>
            Stop
          </Button>
        </div>
      </div>
      <ul className="receipt-lines">{progress && <Findings threadId={threadId} receipt={progress} past={false} />}</ul>
    </article>
  )
}
