import { X } from 'lucide-react'
import { useId, useRef, useState } from 'react'
import {
  type ApprovalRequest,
  type Decision,
  type PendingApproval,
  type Scope,
  scopesOf,
} from '../../../shared/access.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call, useAction } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { useCommand } from '../../state/commands.ts'
import { kept, setKept } from '../../state/kept.ts'
import { ActingThread, enterThread } from '../../state/threads.ts'
import { isWithin } from '../../state/threadTree.ts'
import { focusComposer } from '../../state/view.ts'
import { Button, Chip, IconButton } from '../../ui/Button.tsx'
import { useClickGuard } from '../../ui/clock.ts'
import { Form, Input, takeFocus } from '../../ui/Form.tsx'
import { reveal } from '../../ui/hiddenCharacters.ts'
import { Literal } from '../../ui/Literal.tsx'
import { Problem } from '../../ui/Status.tsx'
import { Answers, type Asking, declining, DenyForm, Sheet } from './answers.tsx'
import { PlanReview, Question, ServerQuestion } from './Questions.tsx'
import { RequestDetails } from './RequestDetails.tsx'
import { questionOf } from './wording.ts'
import './approvals.css'

const scopeLabels: Record<Scope, string> = {
  once: 'Allow once',
  thread: 'Allow for this thread',
  always: 'Always allow',
}

const ownLabels: Partial<Record<ApprovalRequest['kind'], Partial<typeof scopeLabels>>> = {
  checks: { always: 'Always in this project' },
  irreversible: { once: 'Allow for this turn' },
  note: { once: 'Keep it' },
}

interface RulesProps extends Asking<'command'> {
  scope: 'thread' | 'always'
  onBack: () => void
}

function RulesForm({ request: { proposedRules, sandboxed }, scope, busy, onDecide, onBack }: RulesProps) {
  const [rules, setRules] = useState(proposedRules)
  const armed = useClickGuard()
  const remove = (index: number) => setRules(rules.toSpliced(index, 1))
  return (
    <Form className="grid gap-8" onSubmit={() => onDecide({ verdict: 'allow', scope, rules })}>
      <p>
        {scope === 'always' ? 'In every thread of this project' : 'In this thread'}, commands that start with these
        words will run {!sandboxed && <b className="warn">outside the sandbox </b>}without asking.
      </p>
      {rules.map((rule, index) => (
        <div key={index}>
          <div className="row">
            <Input
              ref={index === 0 ? takeFocus : undefined}
              mono
              required
              aria-label={`Rule ${index + 1}`}
              maxLength={1000}
              value={rule}
              onChange={(text) => setRules(rules.with(index, text))}
            />
            {rules.length > 1 && (
              <IconButton icon={X} label={`Remove rule ${index + 1}`} onClick={() => remove(index)} />
            )}
          </div>
          {reveal(rule, false).some(({ hidden }) => hidden) && <Literal text={rule} />}
        </div>
      ))}
      <div className="row end">
        <Button onClick={onBack}>Back</Button>
        <Button look="primary" type="submit" disabled={busy || !armed}>
          Save and allow
        </Button>
      </div>
    </Form>
  )
}

function Permission(asking: Asking) {
  const { itemId, request, ready, onDecide } = asking
  const [form, setForm] = useState<'deny' | Scope | null>(kept(`denial:${itemId}`) === null ? null : 'deny')
  // Warrant asks this itself, so there is no model to tell why not. A denial is remembered.
  const ofChecks = request.kind === 'checks'
  const labels = { ...scopeLabels, ...ownLabels[request.kind] }
  // The narrowest comes last, where the suggested button is.
  const scopes = scopesOf(request).toReversed()

  function allowButton(scope: Scope) {
    const savesRules = request.kind === 'command' && scope !== 'once'
    return (
      <Button
        key={scope}
        look={scope === scopes.at(-1) ? 'primary' : 'plain'}
        onClick={() => (savesRules ? setForm(scope) : onDecide({ verdict: 'allow', scope, rules: [] }))}
      >
        {savesRules ? `${labels[scope]}…` : labels[scope]}
      </Button>
    )
  }

  const answer = { ...asking, onBack: () => setForm(null) }
  return (
    <>
      <Sheet>
        <RequestDetails request={request} />
      </Sheet>
      {form === null && (
        <Answers ready={ready}>
          {ofChecks ? (
            <Button onClick={() => onDecide(declining)}>Never in this project</Button>
          ) : (
            <Button onClick={() => setForm('deny')}>Deny…</Button>
          )}
          {scopes.map(allowButton)}
        </Answers>
      )}
      {form === 'deny' && (
        <DenyForm {...answer} verb="Deny" placeholder="Tell the model why, or what to do instead (optional)" />
      )}
      {(form === 'thread' || form === 'always') && request.kind === 'command' && (
        <RulesForm {...answer} request={request} scope={form} />
      )}
    </>
  )
}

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
      className="approval card column"
      data-kind={request.kind}
      aria-labelledby={titleId}
    >
      <div className="approval-title row fixed">
        <h2 id={titleId}>{questionOf(request)}</h2>
        {child && (
          <Chip title="Open its thread" onClick={() => enterThread(child)}>
            <span className="clip">Asked by the child agent “{child.title}”</span>
          </Chip>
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
    <div className="contents" aria-live="polite">
      {first && <Approval key={first.itemId} approval={first} child={child} queued={queued.length} />}
    </div>
  )
}
