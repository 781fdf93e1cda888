import { createContext, use, useState } from 'react'
import type { TestEntry, TestGroup } from '../../../shared/evidence.ts'
import type { TurnId } from '../../../shared/ids.ts'
import { limits } from '../../../shared/limits.ts'
import { call, useAnswer } from '../../connection/calls.ts'
import { useOpen } from '../../state/opened.ts'
import { Button, Pager } from '../../ui/Button.tsx'
import { formatCount } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { Problem } from '../../ui/Status.tsx'
import { groups, weakenings } from './groups.ts'
import { type GroupPlace, openTest } from './TestDialog.tsx'

export interface ReceiptControls {
  turnId: TurnId
  disabled: boolean
  /** Runs an action whose failure the receipt shows. */
  run: (action: () => Promise<unknown>) => void
  /** Runs the comparisons that were left out. */
  compare: () => void
}

/** Set inside the receipt that can be acted on. */
export const ActiveReceipt = createContext<ReceiptControls | null>(null)

function TestName({ place, test }: { place: GroupPlace; test: TestEntry }) {
  const reviewing = use(ActiveReceipt)
  const turnId = reviewing && !reviewing.disabled ? reviewing.turnId : null
  const open = () => openTest({ ...place, test, turnId })
  return (
    <button type="button" className="receipt-test raised clip" aria-haspopup="dialog" onClick={open}>
      {test.name.trim() ? <Literal text={test.name} clip /> : 'A test without a name'}
    </button>
  )
}

/** Settles one test, or with null its whole group. */
function Resolve({ group, testId }: { group: TestGroup; testId: string | null }) {
  const reviewing = use(ActiveReceipt)
  const { resolution } = groups[group]
  const label = testId === null ? resolution?.all : resolution?.label
  if (!reviewing || !resolution || !label) return null
  const { turnId, disabled, run } = reviewing
  return (
    <Button disabled={disabled} onClick={() => run(() => call(resolution.method, { turnId, testId }))}>
      {label}
    </Button>
  )
}

function TestRows({ place, tests }: { place: GroupPlace; tests: TestEntry[] }) {
  return (
    <ul className="receipt-tests grid scrolls">
      {tests.map((test) => (
        <li key={test.id} className="row">
          <span className="fill receipt-words">
            <TestName place={place} test={test} />{' '}
            <small className="soft clip optional">{test.weakening ? weakenings[test.weakening] : test.message}</small>
          </span>
          <Resolve group={place.group} testId={test.id} />
        </li>
      ))}
    </ul>
  )
}

const PAGE = limits.listedTests

/** A whole group, a page at a time. The receipt itself holds the `first`. */
function TestPages({ place, first, total }: { place: GroupPlace; first: TestEntry[]; total: number }) {
  const [wanted, setPage] = useState(0)
  // A group shrinks as its tests are accepted.
  const last = Math.ceil(total / PAGE) - 1
  const page = Math.min(wanted, last)
  const offset = page * PAGE
  const { latest, problem } = useAnswer(`${place.proofId} ${offset} ${total}`, async () =>
    offset === 0 ? first : call('checks/tests', { ...place, offset }),
  )
  return (
    <>
      <TestRows key={page} place={place} tests={page === 0 ? first : (latest ?? [])} />
      <Problem message={problem} />
      {last > 0 && (
        <div className="receipt-pages row gap-4">
          <small className="soft">
            {formatCount(offset + 1)} to {formatCount(Math.min(total, offset + PAGE))} of {formatCount(total)}
          </small>
          <Pager
            noun="tests"
            onPrevious={page > 0 && (() => setPage(page - 1))}
            onNext={page < last && (() => setPage(page + 1))}
          />
        </div>
      )}
    </>
  )
}

const NAMED_AT_FIRST = 3

interface Props {
  place: GroupPlace
  tests: TestEntry[]
  total: number
  past: boolean
}

export function GroupLine({ place, tests, total, past }: Props) {
  const [opened, toggle] = useOpen(place.group, false)
  const { icon: Icon, tone, words } = groups[place.group]
  const named = tests.slice(0, NAMED_AT_FIRST)
  const more = total - named.length
  const open = opened && more > 0
  const inRows = open || (!past && (tone === 'bad' || tone === 'warn'))
  return (
    <li>
      <div className="remark">
        <Icon className={past ? 'soft' : tone} />
        <span className="fill receipt-words">
          <span className={past ? 'soft' : undefined}>{words(total, past)}:</span>{' '}
          {!inRows && named.map((test) => <TestName key={test.id} place={place} test={test} />)}{' '}
          {more > 0 && (
            <button type="button" className="accent" aria-expanded={open} onClick={toggle}>
              {open ? 'show fewer' : inRows ? 'show all' : `and ${formatCount(more)} more`}
            </button>
          )}
        </span>
        {total > 1 && <Resolve group={place.group} testId={null} />}
      </div>
      {inRows && (
        <div className="receipt-under">
          {open ? <TestPages place={place} first={tests} total={total} /> : <TestRows place={place} tests={named} />}
        </div>
      )}
    </li>
  )
}
