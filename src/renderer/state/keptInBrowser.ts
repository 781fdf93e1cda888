import * as z from 'zod'
import { DraftKey, type DraftKind } from '../../shared/drafts.ts'

/** For a text that the engine cannot take just now, because it is down or its disk is full. Null removes it. */
export function keepInBrowser(storage: Storage, key: DraftKey, text: string | null): void {
  try {
    if (text === null) storage.removeItem(key)
    else storage.setItem(key, text)
  } catch {
    // Past the browser's quota, the text lasts as long as the page.
  }
}

const OfThreads = z.array(z.looseObject({ threadId: z.string() }))
const byThread = (list: z.infer<typeof OfThreads>) => Object.groupBy(list, ({ threadId }) => threadId)
const ById = z.record(z.string(), z.unknown())

/** Earlier versions kept these in one entry for all threads. Each schema makes of that a value for each id. */
const EARLIER: [name: string, kind: DraftKind, schema: z.ZodType<Record<string, unknown>>][] = [
  ['answers', 'answer', ById],
  ['landings', 'landing', ById],
  ['queue-edits', 'queue-edits', z.object({ edits: OfThreads }).transform(({ edits }) => byThread(edits))],
  ['review-notices', 'notices', z.object({ notices: OfThreads }).transform(({ notices }) => byThread(notices))],
  ['instructions-edit', 'instructions', z.object({ edit: ById }).transform(({ edit }) => ({ app: edit }))],
]

function stateIn(entry: string | null): unknown {
  try {
    return z.object({ state: z.unknown() }).parse(JSON.parse(entry ?? '')).state
  } catch {
    return null
  }
}

/** The texts that wait in the browser for the engine. */
export function waitingInBrowser(storage: Storage): Map<DraftKey, string> {
  const waiting = new Map<DraftKey, string>()
  for (const [name, kind, schema] of EARLIER) {
    const values = schema.safeParse(stateIn(storage.getItem(name))).data ?? {}
    // First, so that the browser's quota has room for its parts.
    storage.removeItem(name)
    for (const [id, value] of Object.entries(values)) {
      const key = DraftKey.safeParse(`${kind}:${id}`).data
      if (key) waiting.set(key, typeof value === 'string' ? value : JSON.stringify(value))
    }
  }
  for (const [key, text] of waiting) keepInBrowser(storage, key, text)
  for (const key of Object.keys(storage).flatMap((name) => DraftKey.safeParse(name).data ?? []))
    waiting.set(key, storage.getItem(key) ?? '')
  return waiting
}
