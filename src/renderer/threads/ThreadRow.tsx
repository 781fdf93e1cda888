import { CircleAlert, CircleStop, Diamond, Dot, Pause, Unplug } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import { verdictNow } from '../../shared/evidence.ts'
import type { Thread } from '../../shared/threads.ts'
import { LineCounts } from '../changes/Diff.tsx'
import { useApp } from '../connection/appState.ts'
import { verdicts } from '../receipts/verdicts.ts'
import { showThread, useShownThreadId } from '../shell/view.ts'
import { Spinner } from '../ui/Spinner.tsx'
import { formatAge } from '../ui/time.ts'

const icons: Record<Thread['state'], ReactNode> = {
  new: <Dot className="soft" />,
  running: <Spinner />,
  completed: <Dot className="soft" />,
  failed: <CircleAlert className="bad" />,
  stopped: <CircleStop className="soft" />,
  interrupted: <Unplug className="soft" />,
  paused: <Pause className="warn" />,
}

export const NeedsYouIcon = () => <Diamond className="warn small-icon" fill="currentColor" />

function noteOf({ state, progress, updatedAt }: Thread, now: number): string {
  if (state === 'running') return progress ? `${progress.done} of ${progress.total}` : 'working'
  return state === 'paused' ? 'paused' : formatAge(updatedAt, now)
}

export const ThreadRow = memo(function ThreadRow({ thread, now }: { thread: Thread; now: number }) {
  const shown = useShownThreadId() === thread.id
  const waiting = useApp(({ approvals }) => approvals.some(({ threadId }) => threadId === thread.id))
  const { receipt, state } = thread
  const verdict = useApp(({ files }) => receipt && verdictNow(receipt, files[thread.projectId]))
  const look = verdict && verdicts[verdict]
  const judged = look && state === 'completed'
  // A tick speaks for itself. Any other verdict on changed files is spelled out.
  const spelled = look && verdict !== 'unchanged' && !(judged && verdict === 'verified')
  const counted = receipt && receipt.added + receipt.removed > 0
  return (
    <button
      type="button"
      className="side-row"
      aria-current={shown}
      aria-label={`${thread.title}, ${waiting ? 'needs you' : thread.state}`}
      title={look ? `${thread.title}\n${look.title}` : thread.title}
      onClick={() => showThread(thread)}
    >
      {waiting ? <NeedsYouIcon /> : judged ? <look.icon className={look.tone} /> : icons[state]}
      <span className="clip">{thread.title}</span>
      {waiting ? (
        <small className="end warn">needs you</small>
      ) : (
        <small className="end soft">
          {spelled && <span className={look.tone}>{verdict} </span>}
          {counted ? <LineCounts change={receipt} /> : !spelled && noteOf(thread, now)}
        </small>
      )}
    </button>
  )
})
