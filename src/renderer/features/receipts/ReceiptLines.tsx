import { Files, Info } from 'lucide-react'
import type { Receipt } from '../../../shared/evidence.ts'
import { useOpen } from '../../state/opened.ts'
import { LineCounts } from '../../ui/LineCounts.tsx'
import { counted, formatCount } from '../../ui/numbers.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { isOfUncommitted, predatesProof } from './standing.ts'

const NAMED_AT_FIRST = 3

/** Says what a receipt is of, where that is not the thread's work as Warrant checks it today. */
export function OriginLine({ receipt, at }: { receipt: Receipt; at: number }) {
  if (!predatesProof(receipt) && !isOfUncommitted(receipt)) return null
  const time = new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })
  return (
    <li className="remark soft">
      <Info />
      {isOfUncommitted(receipt)
        ? `Of the uncommitted changes on ${time}, whoever made them.`
        : 'This is history from an earlier version of Warrant, and no proof.'}
    </li>
  )
}

export function FilesLine({ receipt }: { receipt: Receipt }) {
  const [all, showAll] = useOpen('files', false)
  const named = all ? receipt.changed : receipt.changed.slice(0, NAMED_AT_FIRST)
  const more = `and ${formatCount(Math.max(receipt.changedCount, receipt.changed.length) - named.length)} more`
  return (
    <li className="remark">
      <Files className="soft" />
      <span className="fill receipt-text receipt-files">
        {named.map((path) => (
          <Literal key={path} text={path} />
        ))}
        {named.length < receipt.changed.length ? (
          <button type="button" className="accent" onClick={showAll}>
            {more}
          </button>
        ) : (
          named.length < receipt.changedCount && <span className="soft">{more}</span>
        )}
      </span>
      <small className="soft">
        {counted(receipt.changedCount, 'file')} · <LineCounts change={receipt} />
      </small>
    </li>
  )
}

export function NoticeLines({ notes }: Pick<Receipt, 'notes'>) {
  return notes.map(({ kind, text }) => (
    <li key={text} className="remark soft">
      <Info className={['snapshot', 'unkept', 'git'].includes(kind) ? 'warn' : undefined} />
      <span className="fill receipt-text prose">{text}</span>
    </li>
  ))
}
