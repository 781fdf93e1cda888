import { useEffect, useState } from 'react'
import type { ContestId } from '../../../../shared/ids.ts'
import type { Thread } from '../../../../shared/threads.ts'
import { call } from '../../../connection/engine.ts'
import { attempt } from '../../../connection/problems.ts'
import { openDialog } from '../../../state/dialogs.ts'
import { attemptsOf } from '../../../state/threadTree.ts'
import { showThread } from '../../../state/view.ts'
import { Button } from '../../../ui/Button.tsx'
import { Confirm } from '../../../ui/Confirm.tsx'
import { counted } from '../../../ui/numbers.ts'
import { Problem } from '../../../ui/Problem.tsx'
import { Loading } from '../../../ui/Spinner.tsx'
import { refreshVerdicts } from '../../receipts/index.ts'
import { RebuiltFiles } from '../history/Confirmations.tsx'
import { AttemptCard } from './AttemptCard.tsx'
import { useAttempts } from './attempts.ts'
import './contest.css'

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
    <main className="page">
      <header className="bar row">
        <h1 className="clip">{live[0]?.title ?? numbered[0]?.title ?? 'Comparison'}</h1>
        <span className="chip">Best of {numbered.length}</span>
        {running.length > 0 && <small className="end soft">{running.length} still working</small>}
      </header>
      <div className="comparison stack">
        <p className="soft">
          Ranked by what really ran. Keep one to bring it home; the others are archived, and can be restored.
        </p>
        {problem !== null && (
          <div className="row">
            <Problem message={problem} />
            <Button onClick={retry}>Try again</Button>
          </div>
        )}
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
                onKeep={live.length > 1 && !thread.archived ? () => attempt(choose(thread)) : null}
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
