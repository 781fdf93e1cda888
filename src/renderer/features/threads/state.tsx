import { CircleAlert, CircleStop, Contrast, Diamond, Dot, GitMerge, Hourglass, Pause, Unplug } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Thread } from '../../../shared/threads.ts'
import type { LandMethod } from '../../../shared/worktrees.ts'
import { verdicts } from '../receipts/index.ts'

const endings: Partial<Record<Thread['state'], string>> = {
  paused: 'Paused, until you let it go on',
  failed: 'The turn failed',
  interrupted: 'Interrupted',
  stopped: 'Stopped',
}

export function endingOf({ state, receipt }: Thread): string {
  const ending = endings[state] ?? 'Finished'
  const silent = !receipt || (state !== 'completed' && receipt.verdict === 'unchanged')
  return silent ? ending : `${ending} · ${verdicts[receipt.verdict].title}`
}

export const landedWording: Record<LandMethod, string> = { merge: 'merged', squash: 'merged', apply: 'applied' }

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
