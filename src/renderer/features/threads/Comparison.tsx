import { useEffect, useState } from 'react'
import type { ContestId } from '../../../shared/ids.ts'
import type { Attempt, Thread } from '../../../shared/threads.ts'
import { showFailure, call, useAnswer } from '../../connection/calls.ts'
import { addThreads, useApp, useRequest } from '../../state/appState.ts'
import { openDialog } from '../../state/dialogs.ts'
import { attemptsOf } from '../../state/threadTree.ts'
import { showThread } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { useDelay } from '../../ui/clock.ts'
import { LineCounts } from '../../ui/diff/Diff.tsx'
import { costOf, counted, formatDuration } from '../../ui/format.ts'
import { Confirm } from '../../ui/Modal.tsx'
import { Failure, Loading } from '../../ui/Status.tsx'
import { Findings, isPast, refreshVerdicts, verdicts } from '../receipts/index.ts'
import { RebuiltFiles } from './Confirmations.tsx'
import { endingOf, NeedsYouIcon, StateIcon } from './state.tsx'
import { useMarkRead } from './unread.ts'
import './threads.css'

/** No event tells of a running attempt's size and time. */
const REREAD_MS = 2000

/** The attempts in the engine's ranking, read again when one of them changes state and now and then while any runs. */
function useAttempts(contestId: ContestId) {
  const threads = useApp((app) => app.threads.filter((thread) => thread.contestId === contestId))
  const states = threads.map(({ id, state, receipt, archived }) => [
    id,
    state,
    receipt?.verdict,
    receipt?.reason,
    archived,
  ])
  const { known, waiting, problem, again } = useAnswer(states.join(), async () => {
    const ranked = await call('contest/read', { contestId })
    addThreads(ranked.map(({ thread }) => thread))
    return ranked
  })
  const due = !waiting && threads.some(({ state }) => state === 'running')
  useDelay(REREAD_MS, due || null, again)
  return { attempts: known, threads, problem, retry: again }
}

/** More than the few lines that a card shows. */
const ANSWER_CHARS = 1000

function doingOf(thread: Thread): string {
  if (thread.waiting) return 'Waiting'
  if (thread.checking) return 'Checking'
  return thread.state === 'running' ? 'Working' : endingOf(thread)
}

function Outcome({ thread }: { thread: Thread }) {
  const { state, receipt, progress } = thread
  const asks = useRequest(thread.id)
  // A required check that keeps failing fails the turn too, and is the better explanation.
  const judged = state === 'completed' || (state === 'failed' && receipt?.verdict === 'failing')
  const look = judged && receipt && verdicts[receipt.verdict]
  return (
    <div>
      <b className={look ? `row ${look.tone}` : 'row'}>
        {asks ? <NeedsYouIcon /> : look ? <look.icon /> : <StateIcon thread={thread} />}
        {asks ? 'Needs you' : look ? look.title : doingOf(thread)}
      </b>
      <small className="soft prose">
        {state === 'running' ? progress && `${progress.done} of ${counted(progress.total, 'step')}` : receipt?.reason}
      </small>
    </div>
  )
}

function Checks({ thread, receipt }: Pick<Attempt, 'thread' | 'receipt'>) {
  if (thread.state === 'running')
    return <span className="soft">{thread.checking ? 'The checks are running' : 'The checks run when it ends'}</span>
  if (!receipt?.checks.length) return <span className="soft">No check ran</span>
  return (
    <ul className="receipt-lines grid gap-4">
      <Findings threadId={thread.id} receipt={receipt} past={isPast(receipt, thread.receipt?.verdict)} />
    </ul>
  )
}

interface Props {
  attempt: Attempt
  /** As it is now, which is fresher than the attempt's own copy. */
  thread: Thread
  name: string
  leads: boolean
  /** Null when there is no other attempt to prefer it to. */
  onKeep: (() => void) | null
}

function AttemptCard({ attempt, thread, name, leads, onKeep }: Props) {
  useMarkRead(thread)
  const { model, receipt, files, durationMs, answer } = attempt
  return (
    <article className="attempt card grid gap-0" aria-label={name} data-leads={leads}>
      <header className="row">
        <h2>{name}</h2>
        {leads && <span className="end chip accent">best evidence</span>}
        {thread.archived && <span className="end chip">archived</span>}
      </header>
      <Outcome thread={thread} />
      <div>
        <Checks thread={thread} receipt={receipt} />
      </div>
      <dl className="facts">
        <dt>Model</dt>
        <dd className="clip" title={model}>
          {model}
        </dd>
        <dt>Changes</dt>
        <dd>
          {counted(files, 'file')} <LineCounts change={attempt} />
        </dd>
        <dt>Time</dt>
        <dd>{formatDuration(durationMs)}</dd>
        <dt>Cost</dt>
        <dd>{costOf(thread.usage)}</dd>
      </dl>
      <div>
        <p className="attempt-answer clamp prose soft">{answer.slice(0, ANSWER_CHARS) || 'No answer yet.'}</p>
      </div>
      <footer className="row">
        <Button onClick={() => showThread(thread)}>Open</Button>
        {onKeep && (
          <Button look={leads ? 'primary' : 'plain'} onClick={onKeep}>
            Keep this one
          </Button>
        )}
      </footer>
    </article>
  )
}

async function keep(thread: Thread): Promise<void> {
  await call('contest/keep', { threadId: thread.id })
  showThread(thread)
  if (thread.state !== 'running') openDialog({ kind: 'land', thread })
}

export function Comparison({ contestId }: { contestId: ContestId }) {
  const { attempts, threads, problem, retry } = useAttempts(contestId)
  const [keeping, setKeeping] = useState<{ thread: Thread; ignored: string[] } | null>(null)
  useEffect(refreshVerdicts, [])
  const numbered = attemptsOf(threads, contestId)
  const live = numbered.filter(({ archived }) => !archived)
  const running = live.filter(({ state }) => state === 'running')
  const nameOf = (thread: Thread) => `Attempt ${numbered.findIndex(({ id }) => id === thread.id) + 1}`
  const othersRunning = (thread: Thread) => running.filter(({ id }) => id !== thread.id).length

  /** Asks first where archiving the others would stop one, or delete something. */
  async function choose(thread: Thread): Promise<void> {
    const others = live.filter(({ id }) => id !== thread.id)
    const previews = await Promise.all(others.map(({ id }) => call('thread/previewArchive', { threadId: id })))
    const ignored = [...new Set(previews.flatMap((preview) => preview.ignored))]
    if (othersRunning(thread) > 0 || ignored.length > 0) setKeeping({ thread, ignored })
    else await keep(thread)
  }
  const stopped = keeping ? othersRunning(keeping.thread) : 0

  return (
    <main className="column fill">
      <header className="bar row">
        <h1 className="clip">{live[0]?.title ?? numbered[0]?.title ?? 'Comparison'}</h1>
        <span className="chip">Best of {numbered.length}</span>
        {running.length > 0 && <small className="end soft">{running.length} still working</small>}
      </header>
      <div className="comparison stack scrolls">
        <p className="soft">
          Ranked by what really ran. Keep one to bring it home; the others are archived, and can be restored.
        </p>
        <Failure message={problem} onRetry={retry} />
        {!attempts && problem === null && <Loading>Reading the attempts</Loading>}
        <div className="attempts">
          {attempts?.map((each, rank) => {
            const thread = threads.find(({ id }) => id === each.thread.id) ?? each.thread
            return (
              <AttemptCard
                key={thread.id}
                attempt={each}
                thread={thread}
                name={nameOf(thread)}
                leads={rank === 0 && running.length === 0 && thread.receipt?.verdict === 'verified'}
                onKeep={live.length > 1 && !thread.archived ? () => showFailure(choose(thread)) : null}
              />
            )
          })}
        </div>
      </div>
      {keeping && (
        <Confirm
          title={`Keep ${nameOf(keeping.thread).toLowerCase()}?`}
          verb={stopped > 0 ? 'Stop the others and keep it' : 'Keep it'}
          onConfirm={() => keep(keeping.thread)}
          onClose={() => setKeeping(null)}
        >
          <p>
            {stopped > 0
              ? `This stops ${counted(stopped, 'other attempt')}. What they have done so far is archived.`
              : 'The other attempts are archived, and can be restored.'}
          </p>
          <RebuiltFiles paths={keeping.ignored} />
        </Confirm>
      )}
    </main>
  )
}
