import { ChevronLeft, ChevronRight } from 'lucide-react'
import { useState } from 'react'
import type { TestEntry } from '../../../shared/evidence.ts'
import { limits } from '../../../shared/limits.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { IconButton } from '../../ui/Button.tsx'
import { formatCount } from '../../ui/numbers.ts'
import { Problem } from '../../ui/Problem.tsx'
import type { GroupPlace } from './openedTest.ts'
import { TestRows } from './TestRows.tsx'

const PAGE = limits.listedTests

/** A whole group, a page at a time. The receipt itself holds the `first`. */
export function TestPages({ place, first, total }: { place: GroupPlace; first: TestEntry[]; total: number }) {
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
        <div className="receipt-pages row">
          <small className="soft">
            {formatCount(offset + 1)} to {formatCount(Math.min(total, offset + PAGE))} of {formatCount(total)}
          </small>
          <IconButton
            icon={ChevronLeft}
            label="Previous tests"
            disabled={page === 0}
            onClick={() => setPage(page - 1)}
          />
          <IconButton
            icon={ChevronRight}
            label="Next tests"
            disabled={page === last}
            onClick={() => setPage(page + 1)}
          />
        </div>
      )}
    </>
  )
}
