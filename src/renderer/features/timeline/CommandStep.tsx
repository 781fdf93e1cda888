import { Check, CircleStop, Keyboard, Minus, Search, SquareTerminal, X } from 'lucide-react'
import { useState } from 'react'
import type { Obstacle } from '../../../shared/access.ts'
import type { AppState } from '../../../shared/events.ts'
import type { ItemId, ThreadId } from '../../../shared/ids.ts'
import type { BodyOf, Item, ItemStatus } from '../../../shared/items.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { BLINK_MS, showTerminal } from '../../state/terminalPane.ts'
import { useCanAct } from '../../state/threads.ts'
import { useThread } from '../../state/threadState.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { useClickGuard, useNow, useShownFor } from '../../ui/clock.ts'
import { formatDuration } from '../../ui/format.ts'
import { Literal, Revealed } from '../../ui/Literal.tsx'
import { Spinner } from '../../ui/Status.tsx'
import { CommandOutput } from '../../ui/text/CommandOutput.tsx'
import { accessWording } from '../access/index.ts'
import { foundNothing } from './reads.ts'
import { Step, type StepProps } from './Step.tsx'

function isGranted({ threads, permissions }: AppState, threadId: ThreadId, offer: Obstacle['offer']): boolean {
  const projectId = threads.find(({ id }) => id === threadId)?.projectId
  return permissions.grants.some(
    (grant) =>
      grant.projectId === projectId &&
      (grant.threadId ?? threadId) === threadId &&
      grant.path === offer?.path &&
      (grant.access === 'write' || offer.access === 'read'),
  )
}

function Blocked({ threadId, itemId, obstacle }: { threadId: ThreadId; itemId: ItemId; obstacle: Obstacle }) {
  const offer = useCanAct() ? obstacle.offer : null
  const granted = useApp((app) => isGranted(app, threadId, offer))
  const armed = useClickGuard()
  const accept = (scope: 'thread' | 'always') => showFailure(call('grant/accept', { itemId, scope }))
  return (
    <div className="step-details card">
      <p className="soft prose">
        <Revealed text={obstacle.explanation} block />
      </p>
      {offer && (
        <div className="row wrap">
          <span>
            <Literal text={offer.path} /> <small className="soft">{accessWording[offer.access]}</small>
          </span>
          {granted ? (
            <small className="end good">Granted</small>
          ) : (
            <span className="row end">
              <Button disabled={!armed} onClick={() => accept('always')}>
                Always grant
              </Button>
              <Button disabled={!armed} onClick={() => accept('thread')}>
                Grant for this thread
              </Button>
            </span>
          )}
        </div>
      )}
    </div>
  )
}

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

export function CommandStep({ threadId, id: itemId, status, body }: StepProps<'command_execution'>) {
  const running = status === 'in_progress'
  const alive = useThread(threadId, ({ terminals }) => terminals.some(({ id }) => id === body.terminalId))
  const asks = useThread(threadId, ({ items }) => running && !alive && items.some((each) => asksAbout(each, body)))
  // A row that is scrolled back to must come back as tall as it left.
  const [old] = useState(() => Date.now() - body.startedAt > BLINK_MS)
  const lasting = useShownFor(BLINK_MS) || old
  const show = () => showTerminal(threadId, body.terminalId)
  return (
    <Step
      label="Command"
      failed={commandFailed(status, body)}
      icon={<StatusIcon status={status} body={body} />}
      summary={
        <>
          <Literal text={body.command} clip />
          {body.askedBy === 'warrant' && <small className="fixed accent">run by Warrant</small>}
          {!body.sandboxed && <small className="fixed warn">outside the sandbox</small>}
        </>
      }
      outcome={asks ? 'not started' : <CommandOutcome body={body} status={status} />}
      action={alive && lasting && <IconButton icon={SquareTerminal} label="Show in the terminal" onClick={show} />}
      openByDefault={running && lasting && body.output !== ''}
      details={<CommandOutput body={body} running={running} />}
    >
      {body.obstacle && <Blocked threadId={threadId} itemId={itemId} obstacle={body.obstacle} />}
    </Step>
  )
}

export function InputStep({ body: { chars, command } }: StepProps<'command_input'>) {
  const summary = (
    <>
      <span className="fixed soft">Typed</span> <Literal text={chars} clip />
    </>
  )
  const details = (
    <p>
      <Literal text={chars} /> <span className="soft">into</span> <Literal text={command} />
    </p>
  )
  return <Step label="Input" icon={Keyboard} summary={summary} details={details} />
}
