import { Autocomplete } from '@base-ui/react/autocomplete'
import { useState } from 'react'
import type { Hit } from '../../../shared/history-methods.ts'
import { limits } from '../../../shared/limits.ts'
import { showFailure, call, useAnswer } from '../../connection/calls.ts'
import { addThreads, useProject } from '../../state/appState.ts'
import { closeDialog } from '../../state/dialogs.ts'
import { loadParents } from '../../state/paging.ts'
import { showThread, useJump } from '../../state/view.ts'
import { useDelay, useNow } from '../../ui/clock.ts'
import { counted, dotted, formatAge } from '../../ui/format.ts'
import { inlineList } from '../../ui/Menu.tsx'
import { Modal } from '../../ui/Modal.tsx'
import './threads.css'

const PAUSE_MS = 120

function open({ thread, item, excerpt }: Hit): void {
  addThreads([thread])
  showFailure(loadParents([thread]))
  if (item) useJump.setState({ threadId: thread.id, position: item.position, text: excerpt.match }, true)
  showThread(thread)
  closeDialog()
}

function HitRow({ hit, now }: { hit: Hit; now: number }) {
  const { thread, item, excerpt } = hit
  const project = useProject(thread.projectId)?.name
  const marked = (
    <>
      {excerpt.before}
      <mark>{excerpt.match}</mark>
      {excerpt.after}
    </>
  )
  return (
    <Autocomplete.Item className="menu-item menu-item-tall grid" value={hit} onClick={() => open(hit)}>
      <span className="row">
        <span className="medium clip">{item ? thread.title : marked}</span>
        <small className="end soft">
          {dotted(thread.archived && 'archived', project, formatAge(thread.updatedAt, now))}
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
  const [query, setQuery] = useState('')
  useDelay(PAUSE_MS, typed.trim(), () => setQuery(typed.trim()))
  const { value, latest, problem } = useAnswer(query, async () => (query ? call('history/search', { query }) : []))
  const now = useNow(60_000)
  return (
    <Modal title="Search all threads" wide onClose={closeDialog}>
      <Autocomplete.Root
        {...inlineList}
        items={latest ?? []}
        itemToStringValue={() => typed}
        value={typed}
        onValueChange={setTyped}
      >
        <Autocomplete.Input className="input" aria-label="Words to find" placeholder="Words to find" maxLength={200} />
        <Autocomplete.List className="search-hits scrolls" aria-label="Results">
          {(hit: Hit) => <HitRow key={hit.item?.id ?? hit.thread.id} hit={hit} now={now} />}
        </Autocomplete.List>
      </Autocomplete.Root>
      <output className="small soft">{problem ?? summaryOf(query, value)}</output>
    </Modal>
  )
}
