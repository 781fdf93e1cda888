import { useState } from 'react'
import type { ChangedFile, FileDiff, FileMode } from '../../../shared/review.ts'
import { Button } from '../../ui/Button.tsx'
import { formatBytes } from '../../ui/numbers.ts'
import { Problem } from '../../ui/Problem.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import type { Reading } from './diffs.ts'
import { UNCERTAIN } from './FileLabel.tsx'

const modeNames: Record<FileMode, string> = { file: 'regular file', executable: 'executable', link: 'symbolic link' }

export function FileFacts({ file: { renamedFrom, modes, certain } }: { file: ChangedFile }) {
  return (
    <div className="review-aside soft">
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
    <figure>
      <div>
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
export function Summary({ reading: { file, diff, problem }, onRetry }: { reading: Reading; onRetry: () => void }) {
  if (!diff) {
    return (
      <div className="review-aside row">
        <Problem message={problem} />
        <Button onClick={onRetry}>Try again</Button>
      </div>
    )
  }
  if (file.content === 'image') {
    return (
      <div className="review-aside review-pictures soft">
        <Picture label="Before" side={diff.before} />
        <Picture label="After" side={diff.after} />
      </div>
    )
  }
  const text = describe(file, diff)
  return text && <p className="review-aside soft">{text}</p>
}
