import { Fragment, memo, useMemo } from 'react'
import type { FileChange } from '../../../shared/changes.ts'
import { useUnfolded } from '../../state/opened.ts'
import { Button } from '../Button.tsx'
import { counted } from '../numbers.ts'
import { Literal } from '../Revealed.tsx'
import { ScrollBox } from '../ScrollBox.tsx'
import { hunksOf } from './hunks.ts'
import { type Line, linesOf, numberOf } from './lines.ts'
import { spansOf } from './spans.ts'
import { signLooks, Spans } from './Spans.tsx'
import './diff.css'

const LINES_AT_A_TIME = 400

const DiffLine = memo(function DiffLine({ path, lines, line }: { path: string; lines: Line[]; line: Line }) {
  const look = signLooks[line.sign]
  return (
    <div className={`diff-line ${look.className}`}>
      <span className="diff-number">{numberOf(line)}</span>
      <span className="diff-sign">{look.sign}</span>
      <code className="literal">
        <Spans spans={spansOf(path, lines, line)} />
        {line.unterminated && <span className="diff-aside soft">no final newline</span>}
      </code>
    </div>
  )
})

export function Diff({ change }: { change: FileChange }) {
  const lines = useMemo(() => linesOf(hunksOf(change.diff)), [change.diff])
  const [pages = 1, setPages] = useUnfolded(`lines of ${change.path}`)
  const shown = pages * LINES_AT_A_TIME
  return (
    <ScrollBox className="diff">
      {lines.slice(0, shown).map((line) => (
        <Fragment key={line.index}>
          {line.hunk !== (lines[line.index - 1]?.hunk ?? 0) && <div className="diff-gap" />}
          <DiffLine path={change.movedTo ?? change.path} lines={lines} line={line} />
        </Fragment>
      ))}
      {lines.length === 0 && <p className="diff-remark soft">No lines of text to show.</p>}
      {lines.length > shown && (
        <Button look="quiet" onClick={() => setPages(pages + 1)}>
          Show more ({counted(lines.length - shown, 'line')} left)
        </Button>
      )}
      {change.cut && (
        <p className="diff-remark warn">This is only the start of the change: the rest is too large to show.</p>
      )}
    </ScrollBox>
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
