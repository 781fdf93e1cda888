import { memo } from 'react'
import type { ThreadId } from '../../../../shared/ids.ts'
import type { BodyOf, Item } from '../../../../shared/items.ts'
import { call } from '../../../connection/engine.ts'
import { Literal, Revealed } from '../../../ui/Revealed.tsx'
import { VoidedNotice } from '../../../ui/text/CommandOutput.tsx'
import { FullOutput } from '../../../ui/text/FullOutput.tsx'
import { CommandOutcome, StatusIcon } from '../CommandStep.tsx'
import { ItemRow } from '../ItemRow.tsx'
import { Step } from '../Step.tsx'
import { factsOf } from './facts.ts'

function CommandRecord({ item, body }: { item: Item; body: BodyOf<'command_execution'> }) {
  return (
    <Step
      label="Command"
      icon={<StatusIcon status={item.status} body={body} />}
      summary={<Literal text={body.command} clip />}
      aside={<CommandOutcome body={body} status={item.status} />}
      details={
        <div className="step-box">
          <pre className="command-whole literal">
            <Revealed text={body.command} block />
          </pre>
          <p className="step-caveat soft">
            Started {new Date(body.startedAt).toLocaleString()} in <Literal text={body.cwd} />
          </p>
          <VoidedNotice body={body} />
          <FullOutput
            running={item.status === 'in_progress'}
            read={(offset) => call('command/output', { itemId: item.id, offset })}
          />
        </div>
      }
    />
  )
}

export const EvidenceRow = memo(function EvidenceRow({ threadId, item }: { threadId: ThreadId; item: Item }) {
  const { body } = item
  const outside = body.type === 'command_execution' && !body.sandboxed
  return (
    <div className="evidence-action">
      {body.type === 'command_execution' ? (
        <CommandRecord item={item} body={body} />
      ) : (
        <ItemRow threadId={threadId} item={item} currentPlan={false} opensTurn={false} />
      )}
      <small className={outside ? 'evidence-facts warn' : 'evidence-facts soft'}>{factsOf(body)?.join(' · ')}</small>
    </div>
  )
})
