import type { CommandId } from '../../../shared/commands.ts'
import { runCommand, useOffered } from '../../state/commands.ts'
import { isComposing } from './composing.ts'
import { keyboard } from './keyboard.ts'
import { commandsFor } from './shortcuts.ts'

/** Holding a key down may walk through a list, but must not archive thread after thread. */
const REPEATING: CommandId[] = ['thread/next', 'thread/previous', 'focus/next', 'focus/previous']

export const isBehindModal = () => document.querySelector('.modal-backdrop') !== null

/** The command that this key press runs, if any. */
export function commandOf(event: KeyboardEvent): CommandId | undefined {
  if (isComposing({ nativeEvent: event }) || isBehindModal()) return undefined
  const inTerminal = event.target instanceof Element && event.target.closest('.xterm') !== null
  const meant = commandsFor(event, keyboard, inTerminal)
  // A terminal's key that has nothing to act on is still taken: a browser would open its tools on Ctrl+Shift+C.
  return meant.find((id) => useOffered.getState()[id] || (inTerminal && id.startsWith('terminal/')))
}

export function listenForShortcuts(): void {
  addEventListener('keydown', (event) => {
    const id = event.defaultPrevented ? undefined : commandOf(event)
    if (!id) return
    event.preventDefault()
    if (!event.repeat || REPEATING.includes(id)) runCommand(id)
  })
}
