import { useState } from 'react'
import type { Receipt, Verdict } from '../../../shared/evidence.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { useApp } from '../../state/appState.ts'
import { Button } from '../../ui/Button.tsx'
import type { ReceiptControls } from './activeReceipt.ts'
import { ChecksDialog } from './checks/ChecksDialog.tsx'
import { hasGroup } from './groups.ts'
import { isOfUncommitted, predatesProof } from './standing.ts'

interface Props {
  thread: Thread
  receipt: Receipt
  /** The present one, which may not be the receipt's own. */
  verdict: Verdict
  reviewing: ReceiptControls
}

/** What can be done about a verdict other than Verified. */
export function NextSteps({ thread, receipt, verdict, reviewing: { turnId, disabled, run } }: Props) {
  const project = useApp(({ projects }) => projects.find(({ id }) => id === thread.projectId))
  const [choosing, setChoosing] = useState(false)
  const old = predatesProof(receipt)
  if (verdict === 'unchanged' || (verdict === 'verified' && !old)) return null
  const faulty = !old && verdict !== 'stale' && (verdict === 'failing' || hasGroup(receipt.proof, 'weakened'))
  const ran = receipt.checks.some(({ runId }) => runId !== null)
  const what = isOfUncommitted(receipt) ? 'uncommitted' : 'again'
  return (
    <div className="receipt-next row wrap">
      {faulty && (
        <Button
          look="primary"
          disabled={disabled}
          title="Tell the model which tests fail or were weakened"
          onClick={() => run(() => call('checks/sendBack', { turnId }))}
        >
          Send back to the model
        </Button>
      )}
      {!old && !ran && <Button onClick={() => setChoosing(true)}>Choose checks…</Button>}
      <Button disabled={disabled} onClick={() => run(() => call('checks/run', { threadId: thread.id, what }))}>
        {ran ? 'Run checks again' : 'Run checks'}
      </Button>
      {choosing && project && <ChecksDialog project={project} thread={thread} onClose={() => setChoosing(false)} />}
    </div>
  )
}
