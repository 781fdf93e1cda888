import { CircleAlert, CircleStop, Contrast, Diamond, Dot, GitMerge, Hourglass, Pause, Unplug } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Thread } from '../../../shared/threads.ts'
import { verdicts } from '../receipts/index.ts'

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

export function StateIcon({ thread }: { thread: Thread }) {
  if (thread.waiting) return <Hourglass className="soft" />
  if (thread.state !== 'completed') return icons[thread.state]
  if (thread.worktree?.landed) return <GitMerge className="landed" />
  const look = thread.receipt && verdicts[thread.receipt.verdict]
  return look ? <look.icon className={look.tone} /> : icons.completed
}
