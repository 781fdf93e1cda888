import type { FileChange } from '../../shared/changes.ts'

export function LineCounts({ change }: { change: Pick<FileChange, 'added' | 'removed'> }) {
  return (
    <span>
      <span className="good">+{change.added}</span> <span className="bad">−{change.removed}</span>
    </span>
  )
}
