import { type Ref, useEffect, useState } from 'react'
import { FindField } from '../../ui/FindField.tsx'
import type { Screen } from './screen.ts'
import { searchMarks } from './theme.ts'

/** The search addon marks and counts no more. */
const MOST = 1000

function tally(index: number, count: number): string {
  if (count === 0) return 'No matches'
  const all = count >= MOST ? `${MOST}+` : count
  return index < 0 ? `${all} matches` : `${index + 1} of ${all}`
}

interface Props {
  screen: Screen
  ref: Ref<HTMLInputElement>
  onClose: () => void
}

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
      <FindField
        ref={ref}
        label="Find in the terminal"
        query={query}
        tally={query && found}
        found={query !== ''}
        onChange={(text) => {
          setQuery(text)
          earlier(text)
        }}
        onStep={(direction) => (direction === 'earlier' ? earlier() : later())}
        onClose={close}
      />
    </search>
  )
}
