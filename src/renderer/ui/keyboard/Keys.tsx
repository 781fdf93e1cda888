import type { CommandId } from '../../../shared/commands.ts'
import { keyboard } from './keyboard.ts'
import { capsOf, keysOf } from './shortcuts.ts'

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
