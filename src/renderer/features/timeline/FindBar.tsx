import { useRef } from 'react'
import { flushSync } from 'react-dom'
import { useCommand } from '../../state/commands.ts'
import { focusComposer } from '../../state/composerFocus.ts'
import { FindField } from '../../ui/FindField.tsx'
import { formatCount } from '../../ui/numbers.ts'
import { Problem } from '../../ui/Problem.tsx'
import { Spinner } from '../../ui/Spinner.tsx'
import { type Finding, LONGEST_QUERY } from './finding.ts'

/** `thread/find` gives no more. */
const MOST_MATCHES = 1000

function countOf({ positions, here }: Finding): string {
  if (!positions) return ''
  if (positions.length === 0) return 'No matches'
  const total = `${positions.length < MOST_MATCHES ? '' : 'the latest '}${formatCount(positions.length)}`
  const index = here === null ? -1 : positions.indexOf(here)
  return index < 0 ? `Beyond ${total}` : `${formatCount(index + 1)} of ${total}`
}

export function FindBar({ finding }: { finding: Finding }) {
  const { query, positions, loading, problem, step, change } = finding
  const input = useRef<HTMLInputElement>(null)

  useCommand('thread/find', () => {
    flushSync(() => change(query ?? ''))
    input.current?.focus()
    input.current?.select()
  })

  function close(): void {
    change(null)
    focusComposer()
  }

  if (query === null) return null
  return (
    <search className="find" aria-label="Find in thread">
      <FindField
        ref={input}
        label="Find in thread"
        maxLength={LONGEST_QUERY}
        query={query}
        tally={
          <>
            {loading && <Spinner />}
            {countOf(finding)}
          </>
        }
        found={Boolean(positions?.length)}
        onChange={change}
        onStep={step}
        onClose={close}
      />
      <Problem message={problem} />
    </search>
  )
}
