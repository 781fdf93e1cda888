import { type Chord, chordOf, type CommandId, commandIds, commands } from '../../shared/commands.ts'

type KeyPress = Pick<KeyboardEvent, 'key' | 'code' | 'ctrlKey' | 'altKey' | 'shiftKey' | 'metaKey'>

export interface Keyboard {
  mac: boolean
  desktop: boolean
}

const CODES: Record<string, string> = { '/': 'Slash', ',': 'Comma', '.': 'Period', '`': 'Backquote' }

const isPunctuation = (key: string) => key in CODES
const isAscii = (key: string) => /^[ -~]$/.test(key)

/** By the character, so that Dvorak and AZERTY work; by the key's place where a layout has no Latin character there. */
function isKey({ key, code }: KeyPress, wanted: string): boolean {
  if (wanted.length > 1) return key === wanted
  // Few layouts can type this one without a dead key.
  if (wanted === '`') return code === CODES[wanted]
  return isAscii(key) ? key.toUpperCase() === wanted : code === (CODES[wanted] ?? `Key${wanted}`)
}

function matches(press: KeyPress, chord: Chord): boolean {
  // A German "/" and a French "." take Shift to type.
  const shiftTypesIt = isPunctuation(chord.key) && press.key === chord.key && !chord.shift
  return (
    press.ctrlKey === chord.ctrl &&
    press.altKey === chord.alt &&
    press.metaKey === chord.meta &&
    (press.shiftKey === chord.shift || shiftTypesIt) &&
    isKey(press, chord.key)
  )
}

/** Shells and editors use Ctrl, Alt and the function keys. F6 is kept from them, as the way out that always works. */
const isFreeInTerminal = ({ ctrl, shift, meta, key }: Chord) =>
  meta || (ctrl && (shift || key === ',' || key === '.')) || key === 'F6'

/** The commands that a key press may mean, best first. */
export function commandsFor(press: KeyPress, { mac, desktop }: Keyboard, inTerminal: boolean): CommandId[] {
  const pressed = (keys: string | null | undefined) => {
    const chord = keys ? chordOf(keys, mac) : null
    return chord !== null && matches(press, chord) && (!inTerminal || isFreeInTerminal(chord))
  }
  return [
    ...commandIds.filter((id) => inTerminal && pressed(commands[id].inTerminal)),
    ...commandIds.filter((id) => pressed(commands[id].keys) || (desktop && pressed(commands[id].onDesktop))),
  ]
}

/** The keys to show for a command. */
export function keysOf(id: CommandId, { desktop }: Keyboard): string | null {
  const { keys, onDesktop, inTerminal } = commands[id]
  return (desktop && onDesktop) || keys || inTerminal || null
}

const GLYPHS: Record<string, string> = { ArrowUp: '↑', ArrowDown: '↓', ArrowLeft: '←', ArrowRight: '→' }

/** What is printed on each key, in the system's own order. */
export function capsOf(keys: string, mac: boolean): string[] {
  const { ctrl, alt, shift, meta, key } = chordOf(keys, mac)
  const held = mac
    ? [ctrl && '⌃', alt && '⌥', shift && '⇧', meta && '⌘']
    : [ctrl && 'Ctrl', alt && 'Alt', shift && 'Shift']
  return [...held.filter((cap) => cap !== false), GLYPHS[key] ?? key]
}
