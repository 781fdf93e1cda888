import fuzzysort from 'fuzzysort'
import { type CommandId, commands } from '../../../shared/commands.ts'
import type { Thread } from '../../../shared/threads.ts'

export type Entry = { value: string; label: string } & ({ command: CommandId } | { thread: Thread })

export interface Section {
  value: string
  items: Entry[]
}

const RECENT_THREADS = 4
const MATCHING_THREADS = 30

/** What the palette lists. Without a query, recent threads and every command; with one, the best match first. */
export function sectionsFor(query: string, offered: CommandId[], threads: Thread[]): Section[] {
  const ofCommand = (command: CommandId): Entry => ({ value: command, label: commands[command].title, command })
  const ofThread = (thread: Thread): Entry => ({ value: thread.id, label: thread.title, thread })

  function matching(value: string, entries: Entry[], limit: number) {
    const found = fuzzysort.go(query, entries, { key: 'label', limit, threshold: 0.3 })
    return { value, items: found.map(({ obj }) => obj), score: found[0]?.score ?? 0 }
  }

  const sections =
    query.trim() === ''
      ? [
          { value: 'Recent threads', items: threads.slice(0, RECENT_THREADS).map(ofThread) },
          { value: 'Commands', items: offered.map(ofCommand) },
        ]
      : [
          matching('Commands', offered.map(ofCommand), offered.length),
          matching('Threads', threads.map(ofThread), MATCHING_THREADS),
        ].toSorted((a, b) => b.score - a.score)
  return sections.filter(({ items }) => items.length > 0)
}
