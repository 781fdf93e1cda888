import { ChevronDown, ChevronUp, X } from 'lucide-react'
import { type Ref, useEffect, useState } from 'react'
import { IconButton } from '../ui/Button.tsx'
import { isComposing } from '../ui/keys.ts'
import type { Screen } from './screen.ts'
import { searchMarks } from './theme.ts'

/** The search addon marks and counts no more. */
const MOST = 1000

function tally(index: number, count: number): string {
  if (count === 0) return 'No match'
  const all = count >= MOST ? `${MOST}+` : count
  return index < 0 ? `${all} matches` : `${index + 1} of ${all}`
}

interface Props {
  screen: Screen
  ref: Ref<HTMLInputElement>
  onClose: () => void
}

/** Searches upwards, since what is wanted is usually in the latest output. */
export function TerminalFind({ screen: { search }, ref, onClose }: Props) {
  const [query, setQuery] = useState('')
  const [found, setFound] = useState('')
  useEffect(() => {
    const listening = search.onDidChangeResults(({ resultIndex, resultCount }) =>
      setFound(tally(resultIndex, resultCount)),
    )
    return () => listening.dispose()
  }, [search])

  const earlier = (text = query) => search.findPrevious(text, { decorations: searchMarks() })
  const later = () => search.findNext(query, { decorations: searchMarks() })

  function close(): void {
    search.clearDecorations()
    onClose()
  }

  return (
    <search className="terminal-status terminal-find row">
      <input
        ref={ref}
        className="fill"
        aria-label="Find in the terminal"
        placeholder="Find"
        spellCheck={false}
        value={query}
        onChange={({ target }) => {
          setQuery(target.value)
          earlier(target.value)
        }}
        onKeyDown={(event) => {
          if (isComposing(event)) return
          if (event.key === 'Escape') close()
          else if (event.key === 'Enter') (event.shiftKey ? later : earlier)()
          else return
          event.preventDefault()
        }}
      />
      <output className="soft">{query && found}</output>
      <IconButton icon={ChevronUp} label="Earlier match" disabled={!query} onClick={() => earlier()} />
      <IconButton icon={ChevronDown} label="Later match" disabled={!query} onClick={later} />
      <IconButton icon={X} label="Close the search" onClick={close} />
    </search>
  )
}
