import { Autocomplete } from '@base-ui/react/autocomplete'
import { useEffect, useState } from 'react'
import type { Hit } from '../../../../shared/history-methods.ts'
import { limits } from '../../../../shared/limits.ts'
import { useAnswer } from '../../../connection/answer.ts'
import { call } from '../../../connection/engine.ts'
import { attempt } from '../../../connection/problems.ts'
import { addThreads, useApp } from '../../../state/appState.ts'
import { closeDialog } from '../../../state/dialogs.ts'
import { useJump } from '../../../state/jump.ts'
import { loadParents } from '../../../state/paging.ts'
import { showThread } from '../../../state/view.ts'
import { useNow } from '../../../ui/clock.ts'
import { Modal } from '../../../ui/Modal.tsx'
import { counted } from '../../../ui/numbers.ts'
import { formatAge } from '../../../ui/time.ts'
import './history.css'

const PAUSE_MS = 120

/** The text once typing has paused. */
function useSettled(text: string): string {
  const [settled, setSettled] = useState(text)
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MS)
    return () => clearTimeout(timer)
  }, [text])
  return settled
}

function open({ thread, item, excerpt }: Hit): void {
  addThreads([thread])
  attempt(loadParents([thread]))
  if (item) useJump.setState({ threadId: thread.id, position: item.position, text: excerpt.match }, true)
  showThread(thread)
  closeDialog()
}

function HitRow({ hit, now }: { hit: Hit; now: number }) {
  const { thread, item, excerpt } = hit
  const project = useApp(({ projects }) => projects.find(({ id }) => id === thread.projectId)?.name)
  const marked = (
    <>
      {excerpt.before}
      <mark>{excerpt.match}</mark>
      {excerpt.after}
    </>
  )
  return (
    <Autocomplete.Item className="menu-item menu-item-tall" value={hit} onClick={() => open(hit)}>
      <span className="row">
        <span className="menu-title clip">{item ? thread.title : marked}</span>
        <small className="end soft">
          {[thread.archived && 'archived', project, formatAge(thread.updatedAt, now)].filter(Boolean).join(' · ')}
        </small>
      </span>
      {item && <span className="search-excerpt soft">{marked}</span>}
    </Autocomplete.Item>
  )
}

function summaryOf(query: string, hits: Hit[] | undefined): string {
  if (query === '')
    return 'Finds titles, messages, commands and their output, in every project and in archived threads.'
  if (!hits) return 'Searching…'
  if (hits.length === 0) return 'Nothing holds all of these words. Try fewer, with one of three characters or more.'
  return hits.length < limits.searchHits
    ? counted(hits.length, 'result')
    : `The first ${hits.length}. Add a word to narrow them.`
}

export function SearchDialog() {
  const [typed, setTyped] = useState('')
  const query = useSettled(typed.trim())
  const { value, latest, problem } = useAnswer(query, async () => (query ? call('history/search', { query }) : []))
  const now = useNow(60_000)
  return (
    <Modal title="Search all threads" wide onClose={closeDialog}>
      <Autocomplete.Root
        inline
        open
        mode="none"
        autoHighlight="always"
        keepHighlight
        items={latest ?? []}
        itemToStringValue={() => typed}
        value={typed}
        onValueChange={setTyped}
      >
        <Autocomplete.Input className="input" aria-label="Words to find" placeholder="Words to find" maxLength={200} />
        <Autocomplete.List className="search-hits" aria-label="Results">
          {(hit: Hit) => <HitRow key={hit.item?.id ?? hit.thread.id} hit={hit} now={now} />}
        </Autocomplete.List>
      </Autocomplete.Root>
      <output className="search-summary soft">{problem ?? summaryOf(query, value)}</output>
    </Modal>
  )
}
