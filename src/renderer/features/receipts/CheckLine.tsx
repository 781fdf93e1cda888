import { Check, ChevronRight, CircleDashed, CircleQuestionMark, X } from 'lucide-react'
import type { ReceiptCheck } from '../../../shared/evidence.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { useOpen } from '../../state/opened.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { Spinner } from '../../ui/Spinner.tsx'
import { RunOutput } from './RunOutput.tsx'
import { countsOf, outcomeOf } from './wording.ts'

const looks = {
  waiting: { icon: CircleDashed, tone: 'soft' },
  running: { icon: Spinner, tone: 'accent' },
  passed: { icon: Check, tone: 'good' },
  failed: { icon: X, tone: 'bad' },
  unfinished: { icon: CircleQuestionMark, tone: 'warn' },
}

interface Props {
  threadId: ThreadId
  check: ReceiptCheck
  past: boolean
}

export function CheckLine({ threadId, check, past }: Props) {
  const { command, folder, state, tests, required, cause, runId } = check
  const [open, toggle] = useOpen(`output of ${command} in ${folder}`, false)
  const { icon: Icon, tone } = looks[state]
  const line = (
    <>
      <Icon className={past || !check.current ? 'soft' : tone} />
      <span className="fill receipt-check-words">
        <Literal text={command} clip />{' '}
        {folder && (
          <span className="soft clip">
            in <Literal text={folder} clip />{' '}
          </span>
        )}
        <span className="receipt-outcome soft">
          {outcomeOf(check)}
          {runId && <ChevronRight className="receipt-chevron" />}
        </span>{' '}
        <small className="soft">{[tests && countsOf(tests), required && 'required'].filter(Boolean).join(' · ')}</small>
      </span>
    </>
  )
  return (
    <li>
      {runId ? (
        <button
          type="button"
          className="receipt-check remark"
          title="Show its output"
          aria-expanded={open}
          onClick={toggle}
        >
          {line}
        </button>
      ) : (
        <div className="receipt-check remark">{line}</div>
      )}
      {cause && <p className="receipt-under soft prose">{cause}</p>}
      {open && runId && (
        <div className="receipt-under">
          <RunOutput threadId={threadId} runId={runId} running={state === 'running'} />
        </div>
      )}
    </li>
  )
}
