import type { Exchange } from '../store/history.ts'

/** The history with only what every server takes: no reasoning, no provider's own items, and perhaps no pictures. */
export function repaired(history: readonly Exchange[], dropsImages: boolean): Exchange[] {
  return history.flatMap((entry): Exchange[] => {
    if (entry.kind === 'output') return entry.part.type === 'reasoning' ? [] : [{ ...entry, origin: '', raw: null }]
    if (entry.kind !== 'result' || !entry.image || !dropsImages) return [entry]
    return [
      {
        kind: 'result',
        callId: entry.callId,
        text: 'error: the server did not accept this image, so you cannot see it.',
      },
    ]
  })
}

/** What to try, in order, when a server refuses a request: each entry says whether the pictures go too. */
export function repairsFor(history: readonly Exchange[], origin: string): boolean[] {
  const hasRaw = history.some((entry) => entry.kind === 'output' && entry.origin === origin)
  const hasImages = history.some((entry) => entry.kind === 'result' && entry.image)
  return [...(hasRaw ? [false] : []), ...(hasImages ? [true] : [])]
}
