import type { CommandId } from '../../shared/commands.ts'
import { runCommand, useOffered } from '../state/commands.ts'
import { capsOf, commandsFor, type Keyboard, keysOf } from './shortcuts.ts'

export const keyboard: Keyboard = { mac: navigator.userAgent.includes('Mac OS X'), desktop: 'warrant' in window }

/** A tooltip that teaches the shortcut. */
export function withKeys(label: string, command: CommandId): string {
  const keys = keysOf(command, keyboard)
  return keys ? `${label} (${capsOf(keys, keyboard.mac).join(keyboard.mac ? '' : '+')})` : label
}

/** Safari ends the composition before it reports the confirming key, and marks that key only by its code. */
export function isComposing({ nativeEvent }: { nativeEvent: KeyboardEvent }): boolean {
  return nativeEvent.isComposing || nativeEvent.keyCode === 229
}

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

/** Keys written as in the table of commands, such as `Mod+Enter`. */
export function Caps({ keys }: { keys: string }) {
  return (
    <span className="keys">
      {capsOf(keys, keyboard.mac).map((cap) => (
        <kbd key={cap}>{cap}</kbd>
      ))}
    </span>
  )
}

/** A hint at the end of a row. It is no part of the row's accessible name. */
export function Keys({ command }: { command: CommandId }) {
  const keys = keysOf(command, keyboard)
  if (!keys) return null
  return (
    <span className="keys-hint" aria-hidden>
      <Caps keys={keys} />
    </span>
  )
}
