import { GitPullRequest, ShieldCheck, ShieldQuestionMark, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import * as z from 'zod'
import type { Thread } from '../../../shared/threads.ts'
import { type LandingPreview, LandMethod, type Worktree } from '../../../shared/worktrees.ts'
import { showFailure, call, refreshOnFailure, useAction, useCall } from '../../connection/calls.ts'
import { useListedThread, watchApp } from '../../state/appState.ts'
import { closeDialog } from '../../state/dialogs.ts'
import { keptValues } from '../../state/kept.ts'
import { showThread } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { LineCounts } from '../../ui/diff/Diff.tsx'
import { Choices, TextArea } from '../../ui/Form.tsx'
import { counted, dotted, formatCount } from '../../ui/format.ts'
import { Literal, Paths } from '../../ui/Literal.tsx'
import { Actions, Modal } from '../../ui/Modal.tsx'
import { Loading, Remark, Spinner } from '../../ui/Status.tsx'
import { openOutside } from '../../ui/text/Links.tsx'
import { VerdictLine } from '../receipts/index.ts'
import { DiffList, totalsOf } from '../review/index.ts'
import './worktrees.css'

function Changes({ preview: { changes, commits, behind } }: { preview: LandingPreview }) {
  const { files, total, problem } = changes
  const history = [commits > 0 && counted(commits, 'commit'), behind > 0 && `${counted(behind, 'commit')} behind`]
  return (
    <section className="stack gap-4" aria-label="Changes to bring home">
      <p className="row">
        <b>
          {total > files.length
            ? `The first ${formatCount(files.length)} of ${counted(total, 'file')}`
            : counted(total, 'file')}
        </b>
        <LineCounts change={totalsOf(files)} />
        <small className="end soft">{dotted(...history)}</small>
      </p>
      {problem && <p className="warn prose">{problem}</p>}
      {files.length > 0 && <DiffList files={files} height="26vh" />}
    </section>
  )
}

function Obstacle({ tone, label, children }: { tone: 'warn' | 'bad'; label: string; children: ReactNode }) {
  return (
    <section className={`remark well tinted ${tone}`} aria-label={label}>
      <TriangleAlert />
      <p className="prose plain">{children}</p>
    </section>
  )
}

/** What would land, and what stands in its way. */
function LandingFacts({ preview }: { preview: LandingPreview }) {
  const { conflicts, blocker, leftBehind, takenBack, failedChecks } = preview
  return (
    <>
      {conflicts.length > 0 && (
        <Obstacle tone="bad" label="Conflicts">
          <b>Conflicts in</b> <Paths paths={conflicts} named={20} />. Your files stay untouched. The thread can resolve
          them in its worktree.
        </Obstacle>
      )}
      {blocker && (
        <Obstacle tone="warn" label="Not possible now">
          {blocker}
        </Obstacle>
      )}
      {failedChecks && conflicts.length === 0 && (
        <Obstacle tone="warn" label="The last try">
          The checks failed on the merged result last time. Nothing was changed.
        </Obstacle>
      )}
      {takenBack.length > 0 && (
        <Obstacle tone="bad" label="Your uncommitted work">
          <b>This discards your uncommitted work in</b> <Paths paths={takenBack} named={20} />, because the thread has
          taken it out of its copy. To keep it, choose Squash, or ask the thread to put it back.
        </Obstacle>
      )}
      <Changes preview={preview} />
      {leftBehind.length > 0 && (
        <Obstacle tone="warn" label="Left behind">
          <b>Not brought home:</b> <Paths paths={leftBehind} named={20} />. Git ignores these, and yours differ or are
          missing. The checks run with the thread’s, so copy over what the work needs.
        </Obstacle>
      )}
    </>
  )
}

interface ChecksProps {
  thread: Thread
  checks: LandingPreview['checks']
  /** The work would land without its checks. */
  anyway: boolean
}

function promiseOf(required: boolean, anyway: boolean): string {
  if (anyway) return 'will not run on the merged result, since no check is required.'
  if (required) return 'must pass on the merged result before anything of yours changes.'
  return 'will run on the merged result first. If that fails, nothing of yours changes.'
}

/** The thread's verdict, and the checks that stand between its work and the user's files. */
function LandingChecks({ thread: { checking, receipt }, checks, anyway }: ChecksProps) {
  const required = checks.filter((check) => check.required)
  return (
    <section className="grid gap-4" aria-label="Checks">
      {checking ? (
        <Loading>The thread’s checks are still running</Loading>
      ) : (
        receipt && <VerdictLine standing={{ ...receipt, present: true }} />
      )}
      {checks.length > 0 ? (
        <Remark icon={anyway ? <ShieldQuestionMark className="soft" /> : <ShieldCheck className="soft" />}>
          <Paths paths={(required.length > 0 ? required : checks).map(({ command }) => command)} named={8} />{' '}
          <span className="soft">{promiseOf(required.length > 0, anyway)}</span>
        </Remark>
      ) : (
        <Remark className="soft" icon={<ShieldQuestionMark />}>
          There is no check, so the merged result is not tested first.
        </Remark>
      )}
    </section>
  )
}

const Chosen = z.object({ method: LandMethod, message: z.string(), pullRequest: z.string() }).partial()

/** These outlast the dialog: a conflict or a failed check sends the user away and back. */
const choices = keptValues('landing', Chosen, {})

// Once the work has landed its message is spent, and the next landing gets a draft of its own.
watchApp((now, before) => {
  for (const { id, worktree } of now.threads) {
    if (worktree?.landed && before.threads.find((thread) => thread.id === id)?.worktree?.landed === null)
      choices.set(id, { pullRequest: choices.get(id).pullRequest })
  }
})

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
      <button type="button" className="thread-link accent clip" onClick={() => showFailure(openOutside(url))}>
        {url}
      </button>
    </output>
  )
}

export function LandDialog({ thread, worktree }: { thread: Thread; worktree: Worktree }) {
  const { id: threadId } = thread
  const chosen = choices.useValue(threadId)
  const choose = (changes: typeof chosen) => choices.update(threadId, (all) => ({ ...all, ...changes }))
  // Work that stands on uncommitted files, or has no branch to go to, best returns uncommitted too.
  const method = chosen.method ?? (worktree.carries || worktree.target === null ? 'apply' : 'merge')
  const now = useListedThread(threadId) ?? thread
  const asked = useCall('landing/preview', { threadId, method }, now.state)
  const { busy, problem, run } = useAction()
  const { value: preview, latest: shown, again } = asked
  const message = chosen.message ?? shown?.message ?? ''
  const written = message.trim() !== ''
  const isFailing = now.receipt?.verdict === 'failing' || Boolean(shown?.failedChecks)
  const anyway = isFailing && !shown?.checks.some(({ required }) => required)

  /** Both run as a turn, which is followed in the thread. A refusal means that the preview is out of date. */
  const start = (turn: () => Promise<unknown>) =>
    run(async () => {
      await refreshOnFailure(turn(), again)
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

            value={message}
            onChange={(typed) => choose({ message: typed })}
          />
        )}
        {chosen.pullRequest && <PullRequest url={chosen.pullRequest} />}
        <Actions problem={problem ?? asked.problem}>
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
        </Actions>
      </div>
    </Modal>
  )
}
