import { Check, GitCompareArrows } from 'lucide-react'
import { use } from 'react'
import type { Proof, Receipt } from '../../../shared/evidence.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { Button } from '../../ui/Button.tsx'
import { ActiveReceipt } from './activeReceipt.ts'
import { CheckLine } from './CheckLine.tsx'
import { GroupLine } from './GroupLine.tsx'
import { noneWeakened } from './groups.ts'
import './receipts.css'

function NotCompared({ reason, canRun }: NonNullable<Proof['notCompared']>) {
  const reviewing = use(ActiveReceipt)
  return (
    <li className="remark soft">
      <GitCompareArrows />
      <span className="fill prose">{reason}</span>
      {reviewing && canRun && (
        <Button disabled={reviewing.disabled} onClick={reviewing.compare}>
          Compare now
        </Button>
      )}
    </li>
  )
}

interface Props {
  threadId: ThreadId
  receipt: Pick<Receipt, 'checks' | 'proof'>
  past: boolean
}

/** The lines of a receipt that tell what the checks and the comparisons found. */
export function Findings({ threadId, receipt: { checks, proof }, past }: Props) {
  return (
    <>
      {checks.map((check, index) => (
        <CheckLine key={index} threadId={threadId} check={check} past={past} />
      ))}
      {proof?.groups.map(({ group, tests, total }) => (
        <GroupLine key={group} place={{ threadId, proofId: proof.id, group }} tests={tests} total={total} past={past} />
      ))}
      {proof && noneWeakened(proof) && (
        <li className={past ? 'remark soft' : 'remark'}>
          <Check className={past ? undefined : 'good'} />
          None removed, skipped or weakened
        </li>
      )}
      {proof?.notCompared && <NotCompared {...proof.notCompared} />}
    </>
  )
}
