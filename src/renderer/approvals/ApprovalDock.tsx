import { useId, useRef } from 'react'
import type { Decision, PendingApproval } from '../../shared/access.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { useCommand } from '../commands/registry.ts'
import { focusComposer } from '../composer/focus.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { setKept } from '../connection/kept.ts'
import { AIM_MS } from '../permissions/aim.ts'
import { enterThread } from '../threads/actions.ts'
import { isWithin } from '../threads/tree.ts'
import { ActingThread } from '../timeline/acting.ts'
import { useShownFor } from '../ui/clock.ts'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'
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
  const aimed = useShownFor(AIM_MS)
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
        <Request itemId={itemId} request={request} busy={busy} ready={aimed && !busy} onDecide={decide} />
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
