import { Refusal } from '../../shared/errors.ts'
import type { Hit } from '../../shared/history-methods.ts'
import { limits } from '../../shared/limits.ts'
import { plainText } from '../sandbox/output.ts'
import type { Store } from '../store/store.ts'

const AROUND = 80
const MOST_TITLES = 20

function excerptOf(raw: string, words: string[]): Hit['excerpt'] {
  const text = plainText(raw).replace(/\s+/g, ' ')
  const patterns = [words.join(' '), ...words].map(
    (word) => new RegExp(word.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'iu'),
  )
  const found = patterns.map((pattern) => pattern.exec(text)).find((match) => match !== null)
  const [at, match] = [found?.index ?? 0, found?.[0] ?? '']
  const end = at + match.length
  return {
    before: `${at > AROUND / 2 ? '…' : ''}${text.slice(Math.max(0, at - AROUND / 2), at)}`.toWellFormed(),
    match,
    after: text.slice(end, end + 2 * AROUND).toWellFormed(),
  }
}

export function searchHistory(store: Store, query: string): Hit[] {
  if (query.includes('\0')) throw new Refusal('A search cannot hold a NUL character.')
  const words = query.toWellFormed().split(/\s+/)
  const titled = store.search.titles(words, MOST_TITLES).map((id): Hit => {
    const thread = store.threads.get(id)
    return { thread, item: null, excerpt: excerptOf(thread.title, words) }
  })
  const items = store.search.items(words, limits.searchHits).map(({ threadId, text, ...item }): Hit => ({
    thread: store.threads.get(threadId),
    item,
    excerpt: excerptOf(text, words),
  }))
  return [...titled, ...items]
}
