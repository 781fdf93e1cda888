import { ListChecks } from 'lucide-react'
import type { Thread } from '../../../shared/threads.ts'
import { attempt } from '../../connection/problems.ts'
import { useCommand } from '../../state/commands.ts'
import { changeMode } from './ModeChange.tsx'

export function PlanToggle({ thread }: { thread: Thread }) {
  const toggle = () => attempt(changeMode(thread, { planning: !thread.planning }))
  useCommand('composer/plan', toggle)
  return (
    <button
      type="button"
      className={thread.planning ? 'chip accent' : 'chip'}
      aria-pressed={thread.planning}
      title="Explore without changing anything, and end with a plan for you to edit and approve"
      onClick={toggle}
    >
      <ListChecks />
      Plan
    </button>
  )
}
