import { memo, useState } from 'react'
import type { Line } from '../../ui/diff/lines.ts'
import { Spans } from '../../ui/diff/Spans.tsx'
import { spansOf } from '../../ui/diff/spans.ts'
import { counted } from '../../ui/numbers.ts'
import type { Reading } from './diffs.ts'
import '../../ui/highlight.css'

const CHARS_AT_A_TIME = 2000

/** Lines come without their endings, so two that read the same differ there. */
function endingOf({ sign, text, partner, unterminated }: Line): string | null {
  if (unterminated) return 'no final newline'
  return sign === '+' && partner?.text === text && !partner.unterminated ? 'line ending changed' : null
}

export const Code = memo(function Code({ reading: { file, lines }, line }: { reading: Reading; line: Line }) {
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
