import { GitPullRequest } from 'lucide-react'
import type { Thread } from '../../../shared/threads.ts'
import type { LandMethod, Worktree } from '../../../shared/worktrees.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { attempt, useAction } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { closeDialog } from '../../state/dialogs.ts'
import { openOutside } from '../../state/links.ts'
import { showThread } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { Choices } from '../../ui/Choices.tsx'
import { TextArea } from '../../ui/Field.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import { Loading, Spinner } from '../../ui/Spinner.tsx'
import { LandingChecks } from './LandingChecks.tsx'
import { useLandingChoices } from './landingChoices.ts'
import { LandingFacts } from './LandingFacts.tsx'
import './worktrees.css'

const options = [
  { value: 'merge', label: 'Merge', detail: 'Keeps the thread’s commits.' },
  { value: 'squash', label: 'Squash', detail: 'Makes one commit.' },
  { value: 'apply', label: 'Apply', detail: 'As uncommitted changes.' },
] satisfies { value: LandMethod; label: string; detail: string }[]

function PullRequest({ url }: { url: string }) {
  return (
    <output className="row">
      <GitPullRequest className="good" />
      Pull request opened:
      <button type="button" className="thread-link clip" onClick={() => attempt(openOutside(url))}>
        {url}
      </button>
    </output>
  )
}

export function LandDialog({ thread, worktree }: { thread: Thread; worktree: Worktree }) {
  const { id: threadId } = thread
  const { chosen, choose } = useLandingChoices(threadId)
  // Work that stands on uncommitted files, or has no branch to go to, best returns uncommitted too.
  const method = chosen?.method ?? (worktree.carries || worktree.target === null ? 'apply' : 'merge')
  const now = useApp(({ threads }) => threads.find(({ id }) => id === threadId)) ?? thread
  const asked = useAnswer(`${method} ${now.state}`, () => call('landing/preview', { threadId, method }))
  const { busy, problem, run } = useAction()
  const { value: preview, latest: shown, again } = asked
  const message = chosen?.message ?? shown?.message ?? ''
  const written = message.trim() !== ''
  const isFailing = now.receipt?.verdict === 'failing' || Boolean(shown?.failedChecks)
  const anyway = isFailing && !shown?.checks.some(({ required }) => required)

  /** Both run as a turn, which is followed in the thread. A refusal means that the preview is out of date. */
  const start = (turn: () => Promise<unknown>) =>
    run(async () => {
      await turn().catch((error: unknown) => {
        again()
        throw error
      })
      showThread(thread)
      closeDialog()
    })
  const land = () =>
    start(() => call('landing/start', { threadId, method, message: written ? message : thread.title, anyway }))
  const handOver = () => start(() => call('landing/handOver', { threadId, method }))
  const publish = () => run(async () => choose({ pullRequest: await call('landing/publish', { threadId, message }) }))

  const stuck = busy || !preview || preview.blocker !== null
  return (
    <Modal title="Bring the work home" wide onClose={closeDialog}>
      <div className="landing stack" aria-busy={asked.waiting}>
        <p className="soft">
          From <Literal text={worktree.branch} /> to{' '}
          {method === 'apply' || worktree.target === null ? 'the project’s folder' : <Literal text={worktree.target} />}
        </p>
        <Choices
          legend="Method"
          across
          options={options}
          value={method}
          onChange={(next) => choose({ method: next })}
        />
        {shown && <LandingFacts preview={shown} />}
        {shown && <LandingChecks thread={now} checks={shown.checks} anyway={anyway} />}
        {!shown && asked.waiting && <Loading>Trying the merge, without changing anything</Loading>}
        {shown && (method !== 'apply' || shown.publishBlocker === null) && (
          <TextArea
            label={method === 'apply' ? 'Pull request message' : 'Commit message'}
            rows={3}
            value={message}
            onChange={(typed) => choose({ message: typed })}
          />
        )}
        {chosen?.pullRequest && <PullRequest url={chosen.pullRequest} />}
        <Problem message={problem ?? asked.problem} />
        <div className="modal-actions row wrap">
          <div className="fill">
            {shown?.publishBlocker === null ? (
              <Button disabled={busy || !written} onClick={publish}>
                <GitPullRequest />
                Push and open a pull request
              </Button>
            ) : (
              <small className="soft prose">{shown && `No pull request: ${shown.publishBlocker}`}</small>
            )}
          </div>
          {busy && <Spinner />}
          {(asked.problem ?? shown?.blocker) && <Button onClick={again}>Check again</Button>}
          <Button onClick={closeDialog}>Close</Button>
          {shown?.failedChecks && shown.conflicts.length === 0 && (
            <Button disabled={stuck} onClick={handOver}>
              Ask the thread to fix it
            </Button>
          )}
          {shown && shown.conflicts.length > 0 ? (
            <Button look="primary" disabled={stuck} onClick={handOver}>
              Ask the thread to resolve
            </Button>
          ) : (
            <Button look="primary" disabled={stuck || (!written && method !== 'apply')} onClick={land}>
              {options.find(({ value }) => value === method)?.label}
              {shown && (anyway || shown.takenBack.length > 0) && ' anyway'}
            </Button>
          )}
        </div>
      </div>
    </Modal>
  )
}
