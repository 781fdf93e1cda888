import type { CommandId } from '../../../shared/commands.ts'
import { capsOf, type Keyboard, keysOf } from './shortcuts.ts'

export const keyboard: Keyboard = { mac: navigator.userAgent.includes('Mac OS X'), desktop: 'warrant' in window }

/** A tooltip that teaches the shortcut. */
export function withKeys(label: string, command: CommandId): string {
  const keys = keysOf(command, keyboard)
  return keys ? `${label} (${capsOf(keys, keyboard.mac).join(keyboard.mac ? '' : '+')})` : label
}
