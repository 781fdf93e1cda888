import { Check, CircleStop, Diamond, Dot, Pause, Unplug, X } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import type { Thread } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { showThread, useShownThreadId } from '../shell/view.ts'
import { Spinner } from '../ui/Spinner.tsx'
import { formatAge } from '../ui/time.ts'

const icons: Record<Thread['state'], ReactNode> = {
  new: <Dot className="soft" />,
  running: <Spinner />,
  completed: <Check className="good" />,
  failed: <X className="bad" />,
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
  return (
    <button
      type="button"
      className="side-row"
      aria-current={shown}
      aria-label={`${thread.title}, ${waiting ? 'needs you' : thread.state}`}
      title={thread.title}
      onClick={() => showThread(thread)}
    >
      {waiting ? <NeedsYouIcon /> : icons[thread.state]}
      <span className="clip">{thread.title}</span>
      <small className={waiting ? 'end warn' : 'end soft'}>{waiting ? 'needs you' : noteOf(thread, now)}</small>
    </button>
  )
})
