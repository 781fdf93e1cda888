import { Pencil, X } from 'lucide-react'
import type { FileChange } from '../../../shared/changes.ts'
import type { ItemStatus } from '../../../shared/items.ts'
import { ChangedPath, Diff } from '../../ui/diff/Diff.tsx'
import { hunksOf } from '../../ui/diff/hunks.ts'
import { LineCounts } from '../../ui/LineCounts.tsx'
import { OpenFile } from '../../ui/text/FileLink.tsx'
import { Step } from './Step.tsx'

/** A patch with more lines than this starts closed, and costs nothing until it is opened. */
const OPEN_LINES = 40

function firstChange({ path, movedTo, diff }: FileChange) {
  const [hunk] = hunksOf(diff.slice(0, 4000))
  const context = hunk?.lines.findIndex((line) => !line.startsWith(' ')) ?? 0
  return { path: movedTo ?? path, line: (hunk?.newStart ?? 1) + Math.max(0, context) }
}

export function PatchSteps({ changes, status }: { changes: FileChange[]; status: ItemStatus }) {
  const small = changes.reduce((sum, { added, removed }) => sum + added + removed + 1, 0) <= OPEN_LINES
  const failed = status === 'failed' || status === 'interrupted'
  return changes.map((change, index) => (
    <Step
      key={index}
      label="Patch"
      part={change.path}
      failed={failed}
      action={!failed && change.kind !== 'delete' && <OpenFile target={firstChange(change)} />}
      icon={failed ? <X className="bad" /> : <Pencil className="soft" />}
      summary={<ChangedPath change={change} />}
      aside={failed ? status : <LineCounts change={change} />}
      openByDefault={small && !failed && change.diff !== ''}
      details={
        <div className="step-box">
          <Diff change={change} />
        </div>
      }
    />
  ))
}
