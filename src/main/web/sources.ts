import type { Source } from '../../shared/items.ts'

const MOST_TITLE_CHARS = 200

export const oneLine = (text: string, most = MOST_TITLE_CHARS): string =>
  text.replace(/\s+/g, ' ').trim().slice(0, most).toWellFormed()

/** They become links in the window, so only web addresses count, and each once. */
export function sourcesOf(found: { url?: string | null; title?: string | null }[]): Source[] {
  const sources = new Map<string, Source>()
  for (const { url, title } of found) {
    const address = URL.parse(url ?? '')
    if (!address || !/^https?:$/.test(address.protocol) || sources.has(address.href)) continue
    sources.set(address.href, { url: address.href, title: oneLine(title ?? '') || address.host })
  }
  return [...sources.values()]
}
