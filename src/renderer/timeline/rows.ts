import type { Item } from '../../shared/items.ts'
import type { Turn } from '../../shared/threads.ts'

export type Row = { kind: 'item'; item: Item; opensTurn: boolean } | { kind: 'ending'; turn: Turn; latest: boolean }

export const inOrder = (turns: Turn[]) => turns.toSorted((a, b) => a.startedAt - b.startedAt)

/** The items in order, with a row after each turn, even one that has no items. */
export function rowsOf(items: Item[], turns: Turn[]): Row[] {
  const ordered = inOrder(turns)
  const places = new Map(ordered.map(({ id }, place) => [id, place]))
  const rows: Row[] = []
  const opened = new Set<string>()
  let ended = 0

  function endTurnsBefore(place: number): void {
    for (; ended < place; ended++) {
      const turn = ordered[ended]
      if (turn) rows.push({ kind: 'ending', turn, latest: turn === ordered.at(-1) })
    }
  }

  for (const item of items) {
    endTurnsBefore(places.get(item.turnId) ?? 0)
    rows.push({ kind: 'item', item, opensTurn: !opened.has(item.turnId) })
    opened.add(item.turnId)
  }
  endTurnsBefore(ordered.length)
  return rows
}
