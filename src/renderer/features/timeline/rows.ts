import type { Item } from '../../../shared/items.ts'
import type { Turn } from '../../../shared/threads.ts'
import { inOrder } from '../../state/turns.ts'
import { readOf } from './reads.ts'

export type Row = { key: string } & (
  | { kind: 'earlier' }
  | { kind: 'item'; item: Item; opensTurn: boolean }
  /** Reads and searches that follow each other. */
  | { kind: 'reads'; items: [Item, ...Item[]] }
  | { kind: 'ending'; turn: Turn; latest: boolean }
)

export const itemsOf = (row: Row): Item[] => (row.kind === 'item' ? [row.item] : row.kind === 'reads' ? row.items : [])

const isBlank = ({ body, status }: Item) => body.type === 'reasoning' && body.text === '' && status !== 'in_progress'

/** The items in order, with a row after each turn, even one that has no items. */
export function rowsOf(items: Item[], turns: Turn[], hasEarlier = false): Row[] {
  const ordered = inOrder(turns)
  const places = new Map(ordered.map(({ id }, place) => [id, place]))
  const rows: Row[] = hasEarlier ? [{ kind: 'earlier', key: 'earlier' }] : []
  // The first turn on the page may have begun before it.
  const opened = new Set(hasEarlier ? [items[0]?.turnId] : [])
  let ended = 0

  function endTurnsBefore(place: number): void {
    for (; ended < place; ended++) {
      const turn = ordered[ended]
      if (turn) rows.push({ kind: 'ending', key: turn.id, turn, latest: turn === ordered.at(-1) })
    }
  }

  for (const item of items) {
    endTurnsBefore(places.get(item.turnId) ?? 0)
    if (isBlank(item)) continue
    const last = rows.at(-1)
    if (!readOf(item)) rows.push({ kind: 'item', key: item.id, item, opensTurn: !opened.has(item.turnId) })
    else if (last?.kind === 'reads') last.items.push(item)
    else rows.push({ kind: 'reads', key: item.id, items: [item] })
    opened.add(item.turnId)
  }
  endTurnsBefore(ordered.length)
  return rows
}
