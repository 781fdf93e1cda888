import { Check, CircleStop, Minus, Search, SquareTerminal, X } from 'lucide-react'
import { useState } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import type { BodyOf, Item, ItemStatus } from '../../../shared/items.ts'
import { useCanAct } from '../../state/actingThread.ts'
import { BLINK_MS, showTerminal } from '../../state/terminalPane.ts'
import { useThread } from '../../state/threadState.ts'
import { IconButton } from '../../ui/Button.tsx'
import { useNow, useShownFor } from '../../ui/clock.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { Spinner } from '../../ui/Spinner.tsx'
import { CommandOutput } from '../../ui/text/CommandOutput.tsx'
import { formatDuration } from '../../ui/time.ts'
import { ObstacleNotice } from './ObstacleNotice.tsx'
import { foundNothing } from './reads.ts'
import { Step } from './Step.tsx'

type Command = BodyOf<'command_execution'>

const commandFailed = (status: ItemStatus, body: Command) =>
  status !== 'in_progress' && status !== 'interrupted' && body.exitCode !== 0 && !foundNothing(body)

/** The question about what cannot be undone comes after the command is shown. */
const asksAbout = ({ status, body }: Item, { command }: Command): boolean =>
  status === 'in_progress' &&
  body.type === 'approval' &&
  body.request.kind === 'irreversible' &&
  body.request.command === command

function Running({ since }: { since: number }) {
  const seconds = Math.floor((useNow(1000) - since) / 1000)
  return seconds < 1 ? 'running' : `running · ${formatDuration(seconds * 1000)}`
}

export function CommandOutcome({ body, status }: { body: Command; status: ItemStatus }) {
  const { timedOut, exitCode, durationMs, startedAt } = body
  if (status === 'in_progress') return <Running since={startedAt} />
  const exit = exitCode === null ? 'no exit code' : foundNothing(body) ? 'no match' : `exit ${exitCode}`
  const outcome = timedOut ? 'timed out' : status === 'interrupted' ? 'interrupted' : exit
  return durationMs === null ? outcome : `${outcome} · ${formatDuration(durationMs)}`
}

export function StatusIcon({ body, status }: { body: Command; status: ItemStatus }) {
  if (status === 'in_progress') return <Spinner />
  if (status === 'interrupted') return <CircleStop className="soft" />
  if (foundNothing(body)) return <Search className="soft" />
  if (body.exitCode !== 0) return <X className="bad" />
  // `vitest | tail` exits with 0 whatever the tests did.
  return body.check?.voided ? <Minus className="soft" /> : <Check className="good" />
}

export function CommandStep({ threadId, item, body }: { threadId: ThreadId; item: Item; body: Command }) {
  const running = item.status === 'in_progress'
  const alive = useThread(threadId, ({ terminals }) => terminals.some(({ id }) => id === body.terminalId))
  const asks = useThread(threadId, ({ items }) => running && !alive && items.some((each) => asksAbout(each, body)))
  // A row that is scrolled back to must come back as tall as it left.
  const [old] = useState(() => Date.now() - body.startedAt > BLINK_MS)
  const lasting = useShownFor(BLINK_MS) || old
  const canAct = useCanAct()
  return (
    <Step
      label="Command"
      failed={commandFailed(item.status, body)}
      icon={<StatusIcon status={item.status} body={body} />}
      summary={
        <>
          <Literal text={body.command} clip />
          {body.askedBy === 'warrant' && <small className="step-mark accent">run by Warrant</small>}
          {!body.sandboxed && <small className="step-mark warn">outside the sandbox</small>}
        </>
      }
      aside={asks ? 'not started' : <CommandOutcome body={body} status={item.status} />}
      action={
        alive &&
        lasting && (
          <IconButton
            icon={SquareTerminal}
            label="Show in the terminal"
            onClick={() => showTerminal(threadId, body.terminalId)}
          />
        )
      }
      openByDefault={running && lasting && body.output !== ''}
      details={<CommandOutput body={body} running={running} />}
    >
      {body.obstacle && (
        <ObstacleNotice
          threadId={threadId}
          itemId={item.id}
          obstacle={canAct ? body.obstacle : { ...body.obstacle, offer: null }}
        />
      )}
    </Step>
  )
}
