import { Revealed } from '../Revealed.tsx'
import type { Span } from './spans.ts'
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
