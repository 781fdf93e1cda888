import * as z from 'zod'
import { DraftKey } from '../../shared/drafts.ts'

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
const EARLIER: [name: string, kind: string, schema: z.ZodType<Record<string, unknown>>][] = [
  ['answers', 'answer', ById],
  ['landings', 'landing', ById],
  ['queue-edits', 'queue-edits', z.object({ edits: OfThreads }).transform(({ edits }) => byThread(edits))],
  ['review-notices', 'notices', z.object({ notices: OfThreads }).transform(({ notices }) => byThread(notices))],
  ['instructions-edit', 'instructions', z.object({ edit: ById }).transform(({ edit }) => ({ app: edit }))],
]

/** The texts that wait in the browser for the engine. */
export function waitingInBrowser(storage: Storage): [DraftKey, string][] {
  for (const [name, kind, state] of EARLIER) {
    const values = z.object({ state }).safeParse(JSON.parse(storage.getItem(name) ?? 'null')).data?.state ?? {}
    for (const [id, value] of Object.entries(values))
      storage.setItem(`${kind}:${id}`, typeof value === 'string' ? value : JSON.stringify(value))
    storage.removeItem(name)
  }
  return Object.keys(storage)
    .flatMap((key) => DraftKey.safeParse(key).data ?? [])
    .map((key) => [key, storage.getItem(key) ?? ''])
}
