import { Autocomplete } from '@base-ui/react/autocomplete'
import { Dialog } from '@base-ui/react/dialog'
import { MessageSquare, Search } from 'lucide-react'
import { useState } from 'react'
import { flushSync } from 'react-dom'
import { commandIds } from '../../../shared/commands.ts'
import { useApp } from '../../state/appState.ts'
import { runCommand, useOffered } from '../../state/commands.ts'
import { showThread, useShownThreadId } from '../../state/view.ts'
import { keyboard } from '../../ui/keyboard/keyboard.ts'
import { Keys } from '../../ui/keyboard/Keys.tsx'
import { commandsFor } from '../../ui/keyboard/shortcuts.ts'
import { type Entry, type Section, sectionsFor } from './entries.ts'

function Row({ entry }: { entry: Entry }) {
  const project = useApp(({ projects }) =>
    projects.find(({ id }) => 'thread' in entry && id === entry.thread.projectId),
  )
  return (
    <>
      {'thread' in entry && <MessageSquare />}
      <span className="clip">{entry.label}</span>
      {'command' in entry ? (
        <Keys command={entry.command} />
      ) : (
        <small className="palette-project clip end soft">
          {(entry.thread.contestId && entry.thread.worktree?.branch) ?? project?.name}
        </small>
      )}
    </>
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

  return (
    <Dialog.Root open onOpenChange={close}>
      <Dialog.Portal>
        <Dialog.Backdrop className="modal-backdrop" />
        <Dialog.Popup
          className="modal palette"
          aria-label="Command palette"
          finalFocus={false}
          onKeyDown={(event) => {
            if (!commandsFor(event.nativeEvent, keyboard, false).includes('palette')) return
            event.preventDefault()
            close()
          }}
        >
          <Autocomplete.Root
            open
            inline
            mode="none"
            autoHighlight="always"
            keepHighlight
            items={sections}
            value={query}
            onValueChange={setQuery}
          >
            <div className="palette-query row">
              <Search className="soft" />
              <Autocomplete.Input
                aria-label="Command or thread"
                placeholder="Type a command or a thread’s title"
                spellCheck={false}
                maxLength={200}
              />
            </div>
            <Autocomplete.Empty>
              <p className="palette-empty soft">No command or thread has that name. Try fewer letters.</p>
            </Autocomplete.Empty>
            <Autocomplete.List className="palette-list" aria-label="Commands and threads">
              {({ value, items }: Section) => (
                <Autocomplete.Group key={value} items={items}>
                  <Autocomplete.GroupLabel className="palette-heading">{value}</Autocomplete.GroupLabel>
                  <Autocomplete.Collection>
                    {(entry: Entry) => (
                      <Autocomplete.Item
                        key={entry.value}
                        value={entry}
                        className="menu-item"
                        onClick={() => choose(entry)}
                      >
                        <Row entry={entry} />
                      </Autocomplete.Item>
                    )}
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
