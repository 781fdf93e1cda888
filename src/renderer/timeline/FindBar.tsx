import { ChevronDown, ChevronUp, X } from 'lucide-react'
import { type KeyboardEvent, useRef } from 'react'
import { flushSync } from 'react-dom'
import { useCommand } from '../commands/registry.ts'
import { focusComposer } from '../composer/focus.ts'
import { IconButton } from '../ui/Button.tsx'
import { isComposing } from '../ui/keys.ts'
import { formatCount } from '../ui/numbers.ts'
import { Problem } from '../ui/Problem.tsx'
import { Spinner } from '../ui/Spinner.tsx'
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

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || (event.key !== 'Enter' && event.key !== 'Escape')) return
    event.preventDefault()
    event.stopPropagation()
    if (event.key === 'Escape') close()
    else step(event.shiftKey ? 'later' : 'earlier')
  }

  if (query === null) return null
  return (
    <search className="find" aria-label="Find in thread">
      <div className="row">
        <input
          ref={input}
          className="fill"
          aria-label="Find in thread"
          placeholder="Find in thread"
          spellCheck={false}
          maxLength={LONGEST_QUERY}
          value={query}
          onChange={({ target }) => change(target.value)}
          onKeyDown={onKeyDown}
        />
        {loading && <Spinner />}
        <output className="soft">{countOf(finding)}</output>
        <IconButton
          icon={ChevronUp}
          label="Previous match"
          title="Previous match (Enter)"
          disabled={!positions?.length}
          onClick={() => step('earlier')}
        />
        <IconButton
          icon={ChevronDown}
          label="Next match"
          title="Next match (Shift+Enter)"
          disabled={!positions?.length}
          onClick={() => step('later')}
        />
        <IconButton icon={X} label="Close find" onClick={close} />
      </div>
      <Problem message={problem} />
    </search>
  )
}
