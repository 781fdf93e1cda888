import { Pencil, X } from 'lucide-react'
import type { FileChange } from '../../shared/changes.ts'
import type { ItemStatus } from '../../shared/items.ts'
import { ChangedPath, Diff, LineCounts } from '../changes/Diff.tsx'
import { Step } from './Step.tsx'

/** A patch with more lines than this starts closed, and costs nothing until it is opened. */
const OPEN_LINES = 40

export function PatchSteps({ changes, status }: { changes: FileChange[]; status: ItemStatus }) {
  const small = changes.reduce((sum, { added, removed }) => sum + added + removed + 1, 0) <= OPEN_LINES
  const failed = status === 'failed' || status === 'interrupted'
  return changes.map((change, index) => (
    <Step
      key={index}
      label="Patch"
      icon={failed ? <X className="bad" /> : <Pencil className="soft" />}
      summary={<ChangedPath change={change} />}
      note={failed ? status : <LineCounts change={change} />}
      openByDefault={small && !failed && change.diff !== ''}
      details={
        <div className="step-box">
          <Diff change={change} />
        </div>
      }
    />
  ))
}
