import { useState } from 'react'
import type { TerminalId, ThreadId } from '../../../shared/ids.ts'
import type { Terminal } from '../../../shared/threads.ts'
import { BLINK_MS, usePane } from '../../state/terminalPane.ts'
import { useThread } from '../../state/threadState.ts'
import { useDelay } from '../../ui/clock.ts'

/** The thread's shells, and those of its commands that have lasted longer than a blink. */
export function useLastingTerminals(threadId: ThreadId): Terminal[] {
  const terminals = useThread(threadId, (state) => state.terminals)
  const [lasting, setLasting] = useState<TerminalId[]>([])
  // Only the oldest newcomer is timed, so that a stream of short commands cannot keep restarting its clock.
  const next = terminals.find(({ id, kind }) => kind === 'command' && !lasting.includes(id))?.id
  useDelay(BLINK_MS, next ?? null, () => next && setLasting([...lasting, next]))
  return terminals.filter(({ id, kind }) => kind === 'shell' || lasting.includes(id))
}

/** The viewed tab changes only when the user says so, and stays after its process has ended. */
export function useTabs(threadId: ThreadId) {
  const alive = useThread(threadId, (state) => state.terminals)
  const lasting = useLastingTerminals(threadId)
  const chosenId = usePane((pane) => pane.chosen[threadId])
  const [previous, setPrevious] = useState<Terminal>()
  const [dismissed, setDismissed] = useState<TerminalId[]>([])

  const kept = (terminal: Terminal | undefined) => terminal !== undefined && !dismissed.includes(terminal.id)
  const byId = (wanted: TerminalId | undefined) => alive.find(({ id }) => id === wanted)
  const viewed = [byId(chosenId), byId(previous?.id), previous, ...lasting].find(kept)
  if (viewed !== previous) setPrevious(viewed)

  const ended = viewed !== undefined && !alive.includes(viewed)
  const tabs = alive.filter((terminal) => kept(terminal) && (terminal === viewed || lasting.includes(terminal)))
  const dismiss = (id: TerminalId) => setDismissed((ids) => [...ids, id])
  return { tabs: ended ? [...tabs, viewed] : tabs, viewed, ended, dismiss }
}
