import type { RunId, ThreadId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { FullOutput } from '../../ui/text/FullOutput.tsx'

export function RunOutput({ threadId, runId, running }: { threadId: ThreadId; runId: RunId; running: boolean }) {
  return (
    <div className="step-box receipt-output">
      <FullOutput key={runId} running={running} read={(offset) => call('checks/output', { threadId, runId, offset })} />
    </div>
  )
}
