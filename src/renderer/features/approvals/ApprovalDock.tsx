import { useId, useRef } from 'react'
import type { Decision, PendingApproval } from '../../../shared/access.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { ActingThread } from '../../state/actingThread.ts'
import { useApp } from '../../state/appState.ts'
import { useCommand } from '../../state/commands.ts'
import { focusComposer } from '../../state/composerFocus.ts'
import { setKept } from '../../state/kept.ts'
import { enterThread } from '../../state/threadActions.ts'
import { isWithin } from '../../state/threadTree.ts'
import { useClickGuard } from '../../ui/clock.ts'
import { Problem } from '../../ui/Problem.tsx'
import { Permission } from './Permission.tsx'
import { PlanReview } from './PlanReview.tsx'
import { Question } from './Question.tsx'
import { ServerQuestion } from './ServerQuestion.tsx'
import type { Asking } from './Sheet.tsx'
import { questionOf } from './wording.ts'
import './approvals.css'

function Request({ request, ...asking }: Asking) {
  switch (request.kind) {
    case 'question':
      return <Question request={request} {...asking} />
    case 'plan':
      return <PlanReview request={request} {...asking} />
    case 'form':
      return <ServerQuestion request={request} {...asking} />
    default:
      return <Permission request={request} {...asking} />
  }
}

interface Props {
  approval: PendingApproval
  /** The child that asks, when it is not the thread on screen. */
  child: Thread | undefined
  queued: number
}

function Approval({ approval: { itemId, threadId, request }, child, queued }: Props) {
  const { busy, problem, run } = useAction()
  const armed = useClickGuard()
  const titleId = useId()
  const dialog = useRef<HTMLDialogElement>(null)
  // The dialog, and none of its buttons: an Enter that follows the shortcut must not be an answer.
  useCommand('approval/focus', () => dialog.current?.focus())

  function decide(decision: Decision): void {
    focusComposer()
    run(async () => {
      await call('approval/decide', { itemId, decision })
      for (const kind of ['denial', 'form'] as const) setKept(`${kind}:${itemId}`, null)
      if (request.kind !== 'plan' || decision.verdict === 'allow') setKept(`answer:${itemId}`, null)
    })
  }

  return (
    // The attribute, unlike show(), opens a dialog without moving the focus.
    <dialog
      ref={dialog}
      open
      tabIndex={-1}
      className={`approval approval-of-${request.kind} card`}
      aria-labelledby={titleId}
    >
      <div className="approval-title row">
        <h2 id={titleId}>{questionOf(request)}</h2>
        {child && (
          <button type="button" className="chip" title="Open its thread" onClick={() => enterThread(child)}>
            <span className="clip">Asked by the child agent “{child.title}”</span>
          </button>
        )}
        {queued > 0 && <small className="end soft">{queued} more waiting</small>}
      </div>
      <ActingThread value={threadId}>
        <Request itemId={itemId} request={request} busy={busy} ready={armed && !busy} onDecide={decide} />
      </ActingThread>
      <Problem message={problem} />
    </dialog>
  )
}

/** Shows what a thread and its children ask, one at a time. The key gives each its own wait before it can be answered. */
export function ApprovalDock({ threadId }: { threadId: ThreadId }) {
  const [first, ...queued] = useApp(({ approvals, threads }) =>
    approvals.filter((approval) =>
      threads.some((asker) => asker.id === approval.threadId && isWithin(asker, threadId, threads)),
    ),
  )
  const child = useApp(({ threads }) => threads.find(({ id }) => id === first?.threadId && id !== threadId))
  return (
    <div className="approval-dock" aria-live="polite">
      {first && <Approval key={first.itemId} approval={first} child={child} queued={queued.length} />}
    </div>
  )
}
