import type { TurnId } from '../../shared/ids.ts'
import type { Item } from '../../shared/items.ts'
import type { Turn } from '../../shared/threads.ts'

const TITLE_CHARS = 200

/** A turn goes by the start of the message that began it, if that is among the items. */
export function turnTitle(turnId: TurnId, items: Item[]): string | null {
  const body = items.find((item) => item.turnId === turnId && item.body.type === 'user_message')?.body
  return body?.type === 'user_message' ? body.text.slice(0, TITLE_CHARS) : null
}

export const inOrder = (turns: Turn[]) => turns.toSorted((a, b) => a.startedAt - b.startedAt)
