import { Check, Files, Info, X } from 'lucide-react'
import type { Receipt, ReceiptCheck } from '../../shared/evidence.ts'
import { LineCounts } from '../changes/LineCounts.tsx'
import { useOpen } from '../timeline/opened.ts'
import { counted, formatCount } from '../ui/numbers.ts'
import { Literal } from '../ui/Revealed.tsx'
import { outcomeOf } from './wording.ts'

const NAMED_AT_FIRST = 3

export function CheckLine({ check, moved }: { check: ReceiptCheck; moved: boolean }) {
  const [Icon, tone] = check.exitCode === 0 ? [Check, 'good'] : [X, 'bad']
  return (
    <li className="remark">
      <Icon className={check.current && !moved ? tone : 'soft'} />
      <span className="fill receipt-text">
        <Literal text={check.command} />{' '}
        <span className="soft">
          {check.folder && (
            <>
              in <Literal text={check.folder} />{' '}
            </>
          )}
          {outcomeOf(check, moved)}
        </span>
      </span>
      {check.required && <small className="soft">required</small>}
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

export function NoteLines({ notes }: Pick<Receipt, 'notes'>) {
  return notes.map(({ kind, text }) => (
    <li key={text} className="remark soft">
      <Info className={kind === 'commit' ? undefined : 'warn'} />
      <span className="fill receipt-text prose">{text}</span>
    </li>
  ))
}
