import { use } from 'react'
import type { TestEntry } from '../../../shared/evidence.ts'
import { call } from '../../connection/engine.ts'
import { Button } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import { ActiveReceipt } from './activeReceipt.ts'
import { groups, weakenings } from './groups.ts'
import { type GroupPlace, openTest } from './openedTest.ts'

export function TestName({ place, test }: { place: GroupPlace; test: TestEntry }) {
  const reviewing = use(ActiveReceipt)
  const turnId = reviewing && !reviewing.disabled ? reviewing.turnId : null
  return (
    <button
      type="button"
      className="receipt-test clip"
      aria-haspopup="dialog"
      onClick={() => openTest({ ...place, test, turnId })}
    >
      {test.name.trim() ? <Literal text={test.name} clip /> : 'A test without a name'}
    </button>
  )
}

export function TestRows({ place, tests }: { place: GroupPlace; tests: TestEntry[] }) {
  const reviewing = use(ActiveReceipt)
  const { resolution } = groups[place.group]
  return (
    <ul className="receipt-tests">
      {tests.map((test) => (
        <li key={test.id} className="row">
          <span className="fill receipt-test-words">
            <TestName place={place} test={test} />{' '}
            <small className="soft clip">{test.weakening ? weakenings[test.weakening] : test.message}</small>
          </span>
          {reviewing && resolution && (
            <Button
              disabled={reviewing.disabled}
              onClick={() =>
                reviewing.run(() => call(resolution.method, { turnId: reviewing.turnId, testId: test.id }))
              }
            >
              {resolution.label}
            </Button>
          )}
        </li>
      ))}
    </ul>
  )
}
