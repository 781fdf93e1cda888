import { Fragment, memo, useMemo } from 'react'
import type { FileChange } from '../../../shared/changes.ts'
import { useUnfolded } from '../../state/opened.ts'
import { Button } from '../Button.tsx'
import { counted } from '../format.ts'
import { Literal, Revealed, ScrollBox } from '../Literal.tsx'
import { hunksOf, type Line, linesOf, numberOf } from './lines.ts'
import { type Span, spansOf } from './spans.ts'
import './diff.css'

export const signLooks = {
  ' ': { className: '', sign: '' },
  '+': { className: 'diff-added', sign: '+' },
  '-': { className: 'diff-removed', sign: '−' },
}

/** A line of a diff in its colours, with the words that changed marked. Each span is cut at `most` characters. */
export function Spans({ spans, most }: { spans: Span[]; most?: number }) {
  return spans.map(({ text, className, changed }, index) => (
    <span key={index} className={changed ? `diff-word ${className}` : className}>
      <Revealed text={text.slice(0, most)} block />
    </span>
  ))
}

const LINES_AT_A_TIME = 400

const DiffLine = memo(function DiffLine({ path, lines, line }: { path: string; lines: Line[]; line: Line }) {
  const look = signLooks[line.sign]
  return (
    <div className={`diff-line mono ${look.className}`}>
      <span className="diff-number soft">{numberOf(line)}</span>
      <span className="diff-sign">{look.sign}</span>
      <code className="literal">
        <Spans spans={spansOf(path, lines, line)} />
        {line.unterminated && <span className="diff-aside soft">no final newline</span>}
      </code>
    </div>
  )
})

export function Diff({ change, most = 'none' }: { change: FileChange; most?: number | string }) {
  const lines = useMemo(() => linesOf(hunksOf(change.diff)), [change.diff])
  const [pages = 1, setPages] = useUnfolded(`lines of ${change.path}`)
  const shown = pages * LINES_AT_A_TIME
  return (
    <ScrollBox className="diff" most={most}>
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

export function LineCounts({ change }: { change: Pick<FileChange, 'added' | 'removed'> }) {
  return (
    <span>
      <span className="good">+{change.added}</span> <span className="bad">−{change.removed}</span>
    </span>
  )
}
