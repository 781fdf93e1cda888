import { CircleAlert, CircleStop, Contrast, Diamond, Dot, GitMerge, Hourglass, Pause, Unplug } from 'lucide-react'
import type { ReactNode } from 'react'
import { type Verdict, verdictNow } from '../../shared/evidence.ts'
import { filesKey, type Thread } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { verdicts } from '../receipts/verdicts.ts'

/** It stands still: in a list of many threads, spinners would draw the eye and keep the window busy. */
export const RunningIcon = () => <Contrast className="running-icon accent" />

const icons: Record<Thread['state'], ReactNode> = {
  new: <Dot className="soft" />,
  running: <RunningIcon />,
  completed: <Dot className="soft" />,
  failed: <CircleAlert className="bad" />,
  stopped: <CircleStop className="soft" />,
  interrupted: <Unplug className="soft" />,
  paused: <Pause className="warn" />,
}

export const NeedsYouIcon = () => <Diamond className="warn small-icon" fill="currentColor" />

export function useVerdict(thread: Thread): Verdict | null {
  return useApp(({ files }) => thread.receipt && verdictNow(thread.receipt, files[filesKey(thread)]))
}

export function StateIcon({ thread, verdict }: { thread: Thread; verdict: Verdict | null }) {
  if (thread.waiting) return <Hourglass className="soft" />
  if (thread.state !== 'completed') return icons[thread.state]
  if (thread.worktree?.landed) return <GitMerge className="landed" />
  const look = verdict && verdicts[verdict]
  return look ? <look.icon className={look.tone} /> : icons.completed
}
