import { Autocomplete } from '@base-ui/react/autocomplete'
import { Dialog } from '@base-ui/react/dialog'
import fuzzysort from 'fuzzysort'
import { MessageSquare, Search } from 'lucide-react'
import { type KeyboardEvent, useState } from 'react'
import { flushSync } from 'react-dom'
import { type CommandId, commandIds, commands } from '../../../shared/commands.ts'
import type { Thread } from '../../../shared/threads.ts'
import { useApp, useProject } from '../../state/appState.ts'
import { runCommand, useOffered } from '../../state/commands.ts'
import { showThread, useShownThreadId } from '../../state/view.ts'
import { keyboard, Keys } from '../../ui/keyboard.tsx'
import { inlineList } from '../../ui/Menu.tsx'
import { commandsFor } from '../../ui/shortcuts.ts'

type Entry = { value: string; label: string } & ({ command: CommandId } | { thread: Thread })

interface Section {
  value: string
  items: Entry[]
}

const RECENT_THREADS = 4
const MATCHING_THREADS = 30

/** What the palette lists. Without a query, recent threads and every command; with one, the best match first. */
function sectionsFor(query: string, offered: CommandId[], threads: Thread[]): Section[] {
  const ofCommand = (command: CommandId): Entry => ({ value: command, label: commands[command].title, command })
  const ofThread = (thread: Thread): Entry => ({ value: thread.id, label: thread.title, thread })

  function matching(value: string, entries: Entry[], limit: number) {
    const found = fuzzysort.go(query, entries, { key: 'label', limit, threshold: 0.3 })
    return { value, items: found.map(({ obj }) => obj), score: found[0]?.score ?? 0 }
  }

  const sections =
    query.trim() === ''
      ? [
          { value: 'Recent threads', items: threads.slice(0, RECENT_THREADS).map(ofThread) },
          { value: 'Commands', items: offered.map(ofCommand) },
        ]
      : [
          matching('Commands', offered.map(ofCommand), offered.length),
          matching('Threads', threads.map(ofThread), MATCHING_THREADS),
        ].toSorted((a, b) => b.score - a.score)
  return sections.filter(({ items }) => items.length > 0)
}

function Row({ entry, onClick }: { entry: Entry; onClick: () => void }) {
  const project = useProject('thread' in entry ? entry.thread.projectId : undefined)
  return (
    <Autocomplete.Item value={entry} className="menu-item" onClick={onClick}>
      {'thread' in entry && <MessageSquare />}
      <span className="clip">{entry.label}</span>
      {'command' in entry ? (
        <Keys command={entry.command} />
      ) : (
        <small className="palette-project clip end soft">
          {(entry.thread.contestId && entry.thread.worktree?.branch) ?? project?.name}
        </small>
      )}
    </Autocomplete.Item>
  )
}

export function Palette({ onClose }: { onClose: () => void }) {
  const [query, setQuery] = useState('')
  const [opener] = useState(document.activeElement)
  const offered = useOffered()
  const shownId = useShownThreadId()
  const threads = useApp((app) =>
    app.threads.filter(({ id, state, archived }) => id !== shownId && state !== 'new' && !archived),
  )
  const sections = sectionsFor(
    query,
    commandIds.filter((id) => offered[id] && id !== 'palette'),
    threads,
  )

  /** The keyboard goes back first, so that a command can move it on. */
  function close(): void {
    flushSync(onClose)
    if (opener instanceof HTMLElement) opener.focus()
  }

  function choose(entry: Entry): void {
    close()
    if ('command' in entry) runCommand(entry.command)
    else showThread(entry.thread)
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!commandsFor(event.nativeEvent, keyboard, false).includes('palette')) return
    event.preventDefault()
    close()
  }

  return (
    <Dialog.Root open onOpenChange={close}>
      <Dialog.Portal>
        <Dialog.Backdrop className="modal-backdrop" />
        <Dialog.Popup
          className="modal palette column floating"
          aria-label="Command palette"
          finalFocus={false}
          onKeyDown={onKeyDown}
        >
          <Autocomplete.Root {...inlineList} items={sections} value={query} onValueChange={setQuery}>
            <div className="palette-query line-below row fixed">
              <Search className="soft" />
              <Autocomplete.Input
                className="fill bare"
                aria-label="Command or thread"
                placeholder="Type a command or a thread’s title"
                spellCheck={false}
                maxLength={200}
              />
            </div>
            <Autocomplete.Empty>
              <p className="palette-empty soft">No command or thread has that name. Try fewer letters.</p>
            </Autocomplete.Empty>
            <Autocomplete.List className="palette-list scrolls optional" aria-label="Commands and threads">
              {({ value, items }: Section) => (
                <Autocomplete.Group key={value} items={items}>
                  <Autocomplete.GroupLabel className="palette-heading small soft">{value}</Autocomplete.GroupLabel>
                  <Autocomplete.Collection>
                    {(entry: Entry) => <Row key={entry.value} entry={entry} onClick={() => choose(entry)} />}
                  </Autocomplete.Collection>
                </Autocomplete.Group>
              )}
            </Autocomplete.List>
          </Autocomplete.Root>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  )
}
