import { use } from 'react'
import type { TestEntry } from '../../../shared/evidence.ts'
import { call } from '../../connection/engine.ts'
import { useOpen } from '../../state/opened.ts'
import { Button } from '../../ui/Button.tsx'
import { formatCount } from '../../ui/numbers.ts'
import { ActiveReceipt } from './activeReceipt.ts'
import { groups } from './groups.ts'
import type { GroupPlace } from './openedTest.ts'
import { TestPages } from './TestPages.tsx'
import { TestName, TestRows } from './TestRows.tsx'

const NAMED_AT_FIRST = 3

interface Props {
  place: GroupPlace
  tests: TestEntry[]
  total: number
  past: boolean
}

export function GroupLine({ place, tests, total, past }: Props) {
  const reviewing = use(ActiveReceipt)
  const [opened, toggle] = useOpen(place.group, false)
  const { icon: Icon, tone, words, resolution } = groups[place.group]
  const named = tests.slice(0, NAMED_AT_FIRST)
  const more = total - named.length
  const open = opened && more > 0
  const inRows = open || (!past && (tone === 'bad' || tone === 'warn'))
  return (
    <li>
      <div className="remark">
        <Icon className={past ? 'soft' : tone} />
        <span className="fill receipt-group">
          <span className={past ? 'soft' : undefined}>{words(total, past)}:</span>{' '}
          {!inRows && named.map((test) => <TestName key={test.id} place={place} test={test} />)}{' '}
          {more > 0 && (
            <button type="button" className="accent" aria-expanded={open} onClick={toggle}>
              {open ? 'show fewer' : inRows ? 'show all' : `and ${formatCount(more)} more`}
            </button>
          )}
        </span>
        {reviewing && resolution?.all && total > 1 && (
          <Button
            disabled={reviewing.disabled}
            onClick={() => reviewing.run(() => call(resolution.method, { turnId: reviewing.turnId, testId: null }))}
          >
            {resolution.all}
          </Button>
        )}
      </div>
      {inRows && (
        <div className="receipt-under">
          {open ? <TestPages place={place} first={tests} total={total} /> : <TestRows place={place} tests={named} />}
        </div>
      )}
    </li>
  )
}
