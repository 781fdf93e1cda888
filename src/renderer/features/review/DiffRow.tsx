import type { ComponentProps, ReactNode } from 'react'
import type { ChangedFile } from '../../../shared/review.ts'
import { type Line, numberOf } from '../../ui/diff/lines.ts'
import { signLooks } from '../../ui/diff/Spans.tsx'
import { Code } from './Code.tsx'
import type { Reading } from './diffs.ts'
import { FileCounts, FileLabel } from './FileLabel.tsx'
import type { FileRow } from './rows.ts'
import { FileFacts, Summary } from './Summary.tsx'

/** What a list that is not read-only adds to its rows. */
export interface Controls {
  /** For a whole file, or the hunk that starts at `first`. */
  actions: (file: ChangedFile, lines: Line[], first: Line | null) => ReactNode
  gutter: (reading: Reading, line: Line) => ComponentProps<'button'>
  isSelected: (reading: Reading, line: Line) => boolean
}

function digitsOf({ lines }: Reading): number {
  const last = lines.at(-1)
  return String(Math.max(100, last?.before ?? 0, last?.after ?? 0)).length
}

interface CellProps {
  reading: Reading
  line: Line
  number: number
  controls: Controls | undefined
}

function Cell({ reading, line, number, controls }: CellProps) {
  const { className, sign } = signLooks[line.sign]
  const gutter = (
    <>
      <span style={{ width: `${digitsOf(reading)}ch` }}>{number}</span>
      <span className="diff-sign">{sign}</span>
    </>
  )
  return (
    <div className={`review-cell ${className}`} data-selected={controls?.isSelected(reading, line) || undefined}>
      {controls ? (
        <button type="button" className="review-gutter" tabIndex={-1} {...controls.gutter(reading, line)}>
          {gutter}
        </button>
      ) : (
        <span className="review-gutter">{gutter}</span>
      )}
      <Code reading={reading} line={line} />
    </div>
  )
}

interface Props {
  row: FileRow
  controls?: Controls
  onRetry: (file: ChangedFile) => void
}

export function DiffRow({ row, controls, onRetry }: Props) {
  switch (row.kind) {
    case 'header':
      return (
        <header className="review-file row">
          <h2 className="row">
            <FileLabel file={row.file} />
          </h2>
          <FileCounts file={row.file} />
          {controls?.actions(row.reading?.file ?? row.file, row.reading?.lines ?? [], null)}
        </header>
      )
    case 'hunk':
      return (
        <div className="review-hunk row soft">
          <small>From line {row.first.after}</small>
          {controls?.actions(row.reading.file, row.reading.lines, row.first)}
        </div>
      )
    case 'lines':
      return (
        <div className="review-line">
          {row.cells.map((line, side, { length }) => {
            if (!line) return <div key={side} className="review-cell review-absent" />
            const number = length === 2 && side === 0 ? line.before : numberOf(line)
            return <Cell key={side} reading={row.reading} line={line} number={number} controls={controls} />
          })}
        </div>
      )
    case 'facts':
      return <FileFacts file={row.file} />
    case 'summary':
      return <Summary reading={row.reading} onRetry={() => onRetry(row.file)} />
    case 'waiting':
      return <div className="review-waiting" />
    case 'gap':
      return <div className="review-gap" />
  }
}
