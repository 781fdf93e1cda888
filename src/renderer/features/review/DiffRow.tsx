import { type ComponentProps, memo, type ReactNode, useState } from 'react'
import type { ChangedFile, FileDiff, FileMode } from '../../../shared/review.ts'
import { signLooks, Spans } from '../../ui/diff/Diff.tsx'
import { type Line, numberOf } from '../../ui/diff/lines.ts'
import { spansOf } from '../../ui/diff/spans.ts'
import { counted, formatBytes } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { Failure } from '../../ui/Status.tsx'
import type { Reading } from './diffs.ts'
import { FileCounts, FileLabel, UNCERTAIN } from './FileLabel.tsx'
import type { FileRow } from './rows.ts'
import '../../ui/highlight.css'

const CHARS_AT_A_TIME = 2000

/** Lines come without their endings, so two that read the same differ there. */
function endingOf({ sign, text, partner, unterminated }: Line): string | null {
  if (unterminated) return 'no final newline'
  return sign === '+' && partner?.text === text && !partner.unterminated ? 'line ending changed' : null
}

const Code = memo(function Code({ reading: { file, lines }, line }: { reading: Reading; line: Line }) {
  const [shown, setShown] = useState(CHARS_AT_A_TIME)
  const ending = endingOf(line)
  const left = line.text.length - shown
  return (
    <code className="literal">
      <Spans spans={spansOf(file.path, lines, line)} most={shown} />
      {left > 0 && (
        <button type="button" className="review-aside accent" onClick={() => setShown(shown * 4)}>
          Show more ({counted(left, 'character')} left)
        </button>
      )}
      {ending && <span className="review-aside soft">{ending}</span>}
    </code>
  )
})

const modeNames: Record<FileMode, string> = { file: 'regular file', executable: 'executable', link: 'symbolic link' }

function Facts({ file: { renamedFrom, modes, certain } }: { file: ChangedFile }) {
  return (
    <div className="review-facts soft">
      {renamedFrom !== null && (
        <p>
          Renamed from <Literal text={renamedFrom} />
        </p>
      )}
      {modes && (
        <p>
          Mode changed from {modeNames[modes.from]} to {modeNames[modes.to]}
        </p>
      )}
      {!certain && <p className="warn">{UNCERTAIN}</p>}
    </div>
  )
}

function Picture({ label, side }: { label: string; side: FileDiff['before'] }) {
  const [pixels, setPixels] = useState('')
  if (!side) return null
  return (
    <figure className="fill">
      <div className="centred">
        {side.image ? (
          <img
            src={side.image}
            alt={label}
            onLoad={({ currentTarget: image }) => setPixels(` · ${image.naturalWidth} × ${image.naturalHeight}`)}
          />
        ) : (
          'No preview'
        )}
      </div>
      <figcaption>
        {label}
        {pixels} · {formatBytes(side.bytes)}
      </figcaption>
    </figure>
  )
}

function describe({ content, kind, renamedFrom, modes }: ChangedFile, { before, after }: FileDiff): string | null {
  const sizes = [before, after].flatMap((side) => (side ? formatBytes(side.bytes) : [])).join(' → ')
  if (content === 'uncaptured') return 'It is too large to be compared or reverted here.'
  if (content === 'huge') return `Too large to show: ${sizes}`
  if (content !== 'text') return `Binary file: ${sizes}`
  if (kind !== 'update') return 'Empty file'
  return renamedFrom === null && modes === null ? `No line differs: ${sizes}` : null
}

/** Stands for a diff that has no lines. */
function Summary({ reading: { file, diff, problem }, onRetry }: { reading: Reading; onRetry: () => void }) {
  if (!diff) return <Failure message={problem} onRetry={onRetry} />
  if (file.content === 'image') {
    return (
      <div className="review-facts review-pictures soft">
        <Picture label="Before" side={diff.before} />
        <Picture label="After" side={diff.after} />
      </div>
    )
  }
  const text = describe(file, diff)
  return text && <p className="review-facts soft">{text}</p>
}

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
        <header className="review-file raised row">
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
        <div className="review-line mono">
          {row.cells.map((line, side, { length }) => {
            if (!line) return <div key={side} className="review-cell review-absent" />
            const number = length === 2 && side === 0 ? line.before : numberOf(line)
            return <Cell key={side} reading={row.reading} line={line} number={number} controls={controls} />
          })}
        </div>
      )
    case 'facts':
      return <Facts file={row.file} />
    case 'summary':
      return <Summary reading={row.reading} onRetry={() => onRetry(row.file)} />
    case 'waiting':
      return <div className="review-waiting" />
    case 'gap':
      return <div className="review-gap" />
  }
}
