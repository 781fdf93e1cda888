import * as z from 'zod'
import { ItemId, ThreadId } from '../../shared/ids.ts'
import type { Database } from './database.ts'

/** The index is of trigrams, so that parts of words and text without spaces are found. */
const SHORTEST_WORD = 3
/** So that one talkative thread does not hide the rest. */
const HITS_PER_THREAD = 3
/** A search ends after so many of the index's matches, or after reading so many that lack one of the short words. */
const MOST_MATCHES = 40_000
const MOST_READ = 2000

const Match = z.object({ threadId: z.string(), position: z.number() })
const Found = z.object({ threadId: ThreadId, id: ItemId, position: z.int(), text: z.string() })

/** A GLOB for text in any case. LIKE knows only the cases of ASCII. */
function holding(text: string): string {
  const sets = Array.from(text, (character) => {
    const cases = new Set([character, character.toLowerCase(), character.toUpperCase()])
    const single = [...cases].filter((each) => Array.from(each).length === 1)
    return single.length > 1 || '*?['.includes(character) ? `[${single.join('')}]` : character
  })
  return `*${sets.join('')}*`
}

/** Searches what the view `item_texts` makes of each item. Of an output or a diff, only the end is indexed. */
export function searchTable(db: Database) {
  const globs = (words: string[]): string => JSON.stringify(words.map(holding))
  const holdsAll = (column: string): string => `NOT EXISTS (SELECT 1 FROM json_each(?) WHERE ${column} NOT GLOB value)`

  return {
    /** The latest first. */
    titles(words: string[], count: number): ThreadId[] {
      const sql = `SELECT id FROM threads WHERE state != 'new' AND ${holdsAll('title')} ORDER BY updated_at DESC LIMIT ?`
      return db.column(ThreadId, sql, globs(words), count)
    },

    /** The latest first. Empty when no word is long enough for the index. */
    items(words: string[], count: number): z.infer<typeof Found>[] {
      const { long = [], short = [] } = Object.groupBy(words, (word) =>
        Array.from(word).length >= SHORTEST_WORD ? 'long' : 'short',
      )
      if (long.length === 0) return []
      const matches = db.each(
        Match,
        `SELECT thread_id AS threadId, position FROM search CROSS JOIN items ON position = search.rowid
          WHERE search MATCH ? ORDER BY search.rowid DESC LIMIT ${MOST_MATCHES}`,
        long.map((word) => `"${word.replaceAll('"', '""')}"`).join(' '),
      )
      const reading = `SELECT thread_id AS threadId, id, position, gist AS text FROM item_texts
        WHERE position = ? AND ${holdsAll('gist')}`
      const patterns = globs(short)
      const hits: z.infer<typeof Found>[] = []
      const hitsIn = new Map<string, number>()
      let read = 0
      for (const { threadId, position } of matches) {
        const earlier = hitsIn.get(threadId) ?? 0
        if (earlier === HITS_PER_THREAD) continue
        const [hit] = db.all(Found, reading, position, patterns)
        if (hit) {
          hits.push(hit)
          hitsIn.set(threadId, earlier + 1)
        }
        if (hits.length === count || ++read === MOST_READ) break
      }
      return hits
    },

    /** The latest `count`, oldest first. */
    positionsIn(threadId: ThreadId, text: string, count: number): number[] {
      const sql = 'SELECT position FROM item_texts WHERE thread_id = ? AND text GLOB ? ORDER BY position DESC LIMIT ?'
      return db.column(z.int(), sql, threadId, holding(text), count).toReversed()
    },
  }
}
