import * as z from 'zod'
import { areWhole, argumentsFrom, asText, covers, isBlank } from './call-arguments.ts'
import { Extras, mergeExtras } from './chat-extras.ts'

const text = z.string().catch('')

export const CallPiece = Extras.extend({
  index: z.number().optional().catch(undefined),
  id: z.union([z.string(), z.number().transform(String)]).catch(''),
  function: z
    .object({ name: text, arguments: z.unknown().optional().transform(asText) })
    .catch({ name: '', arguments: '' }),
})
type CallPiece = z.infer<typeof CallPiece>

export interface ChatCall {
  id: string
  name: string
  input: string
  extras: Extras
}

interface Slot extends Omit<ChatCall, 'input'> {
  index: number | undefined
  pieces: string[]
  /** Its pieces came with different ids, so an id tells nothing. */
  idsChange: boolean
  /** It was handed over, or was a repetition. */
  closed: boolean
}

const inputOf = ({ pieces }: Slot): string => argumentsFrom(pieces)
const opensObject = (input: string): boolean => input.trimStart().startsWith('{')

/** Whether a piece that came at this call's place belongs to another. */
function beginsAnother(slot: Slot, { index, id, function: { name, arguments: input } }: CallPiece): boolean {
  if (!name) return slot.closed && opensObject(input)
  if (!slot.name) return false
  const newId = id !== '' && slot.id !== '' && id !== slot.id && !slot.idsChange
  // Before any argument, it is the rest of the name.
  if (name !== slot.name) return newId || slot.pieces.some(Boolean)
  if (input && !opensObject(input)) return false
  if (areWhole(inputOf(slot))) return true
  // Without an index, calls may be interleaved by their ids.
  return (
    newId &&
    (slot.pieces.some(Boolean) ? index === undefined || !input : index === undefined && (!input || areWhole(input)))
  )
}

/** For a piece with an index that no call has. */
function goesOnFrom(last: Slot, { id, function: { name, arguments: input } }: CallPiece): boolean {
  if (name) return false
  if (!input) return !id || id === last.id
  return !opensObject(input) || ((!id || id === last.id) && !areWhole(inputOf(last)))
}

/** Nothing tells the two apart: neither their ids nor, without ids, their places. */
function areTwins(a: Slot, b: Slot): boolean {
  if (a.name && b.name && a.name !== b.name) return false
  return a.id && b.id ? a.id === b.id : a.index === undefined || b.index === undefined || a.index === b.index
}

/** Sorts pieces into calls. Servers omit indexes and ids, give all calls the same, or give each piece its own. */
export class ChatCalls {
  readonly #slots: Slot[] = []

  /** Returns whether the piece began a call. */
  add(piece: CallPiece): boolean {
    const { index, id, function: given, ...extras } = piece
    const here = this.#slots.filter((slot) => index === undefined || slot.index === index)
    const known = here.findLast((slot) => id && slot.id === id) ?? here.at(-1)
    const last = this.#slots.at(-1)
    let slot = known ?? (last && goesOnFrom(last, piece) ? last : undefined)
    if (!slot && !id && !given.name && !given.arguments) return false

    const begins = !slot || beginsAnother(slot, piece)
    if (!slot || begins) {
      const idsChange =
        known?.idsChange === true && known.name === given.name && covers(inputOf(known), given.arguments)
      slot = { index, id: idsChange ? known.id : id, name: '', pieces: [], extras: {}, idsChange, closed: false }
      this.#slots.push(slot)
    }
    slot.id ||= id
    slot.idsChange ||= id !== '' && id !== slot.id
    slot.name = given.name.startsWith(slot.name) ? given.name : slot.name + given.name
    slot.pieces.push(given.arguments)
    slot.extras = mergeExtras(slot.extras, extras)
    return begins
  }

  /** Some call's arguments have begun and are not whole. */
  get halfWritten(): boolean {
    return this.#slots.some((slot) => !slot.closed && !isBlank(inputOf(slot)) && !areWhole(inputOf(slot)))
  }

  /** Every call has its arguments, and there is one at least. */
  get whole(): boolean {
    return this.#slots.length > 0 && this.#slots.every((slot) => slot.closed || areWhole(inputOf(slot)))
  }

  /** The calls that can run already. They may be interleaved, so one that is not whole holds up those after it. */
  *takeWhole({ butLast = false } = {}): Generator<ChatCall> {
    for (const [n, slot] of this.#slots.entries()) {
      if (slot.closed) continue
      const mayGrow = this.#slots.slice(n + 1).some((later) => areTwins(slot, later))
      if (butLast && slot === this.#slots.at(-1)) return
      if (mayGrow || !slot.name || !areWhole(inputOf(slot))) return
      yield* this.#close(slot)
    }
  }

  *takeAll(): Generator<ChatCall> {
    for (const slot of this.#slots) if (!slot.closed) yield* this.#close(slot)
  }

  *#close(slot: Slot): Generator<ChatCall> {
    const input = inputOf(slot)
    const repeats = (other: Slot): boolean => {
      if (other === slot || !areTwins(slot, other) || !covers(inputOf(other), input)) return false
      if (covers(input, inputOf(other))) return other.closed
      // It is an early version of the other.
      return isBlank(input) || (slot.id !== '' && slot.id === other.id && slot.index === other.index)
    }
    const original = this.#slots.find(repeats)
    slot.closed = true
    if (original) original.extras = mergeExtras(slot.extras, original.extras)
    else if (slot.name || input) yield { id: slot.id, name: slot.name, input, extras: slot.extras }
  }
}
