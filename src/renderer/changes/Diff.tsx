import { memo, useMemo, useState } from 'react'
import type { FileChange } from '../../shared/changes.ts'
import { Button } from '../ui/Button.tsx'
import { Literal, Revealed } from '../ui/Revealed.tsx'
import { type DiffLine, diffLines } from './diffLines.ts'
import './changes.css'

const LINES_AT_A_TIME = 400
const signs: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−' }

const Line = memo(function Line({ line: { kind, number, text } }: { line: DiffLine }) {
  return (
    <div className={`diff-line diff-${kind}`}>
      <span className="diff-number">{number}</span>
      <span className="diff-sign">{signs[kind]}</span>
      <code className="literal">
        <Revealed text={text} block />
      </code>
    </div>
  )
})

export function Diff({ change }: { change: FileChange }) {
  const lines = useMemo(() => diffLines(change.diff).slice(1), [change.diff])
  const [shown, setShown] = useState(LINES_AT_A_TIME)
  return (
    <div className="diff">
      {lines.slice(0, shown).map((line, index) => (
        <Line key={index} line={line} />
      ))}
      {lines.length === 0 && <p className="diff-remark soft">No lines of text to show.</p>}
      {lines.length > shown && (
        <Button look="quiet" onClick={() => setShown(shown + LINES_AT_A_TIME)}>
          Show more ({lines.length - shown} lines left)
        </Button>
      )}
      {change.cut && (
        <p className="diff-remark warn">This is only the start of the change: the rest is too large to show.</p>
      )}
    </div>
  )
}

export function ChangedPath({ change: { path, kind, movedTo } }: { change: FileChange }) {
  return (
    <span className="changed-path">
      <Literal text={path} />
      {movedTo !== null && (
        <>
          <span className="soft"> moved to </span>
          <Literal text={movedTo} />
        </>
      )}
      {kind !== 'update' && <small className="soft"> {kind === 'add' ? 'new' : 'deleted'}</small>}
    </span>
  )
}

export function LineCounts({ change }: { change: Pick<FileChange, 'added' | 'removed'> }) {
  return (
    <span>
      <span className="good">+{change.added}</span> <span className="bad">−{change.removed}</span>
    </span>
  )
}
