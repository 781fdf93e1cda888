import { LONGEST_TIMEOUT_MS } from '../config/config-file.ts'
import type { Output } from '../store/history.ts'
import type { ModelEvent, ModelRequest } from './model.ts'
import type { Tokens } from './prices.ts'
import type { Profile } from './profile.ts'

export type WireEvent =
  | Extract<ModelEvent, { type: 'delta' }>
  | ({ type: 'output' } & Pick<Output, 'raw' | 'part'>)
  /** The response is whole. A later one replaces it. */
  | { type: 'done'; tokens: Tokens | null; cutShort: string | null }

export interface Line {
  /** For an SDK whose request ends in an empty list, which this fills. So a history is not encoded at every step. */
  fetchWith: (history: readonly unknown[]) => typeof fetch
  signal: AbortSignal
}

/** One wire format: it words the requests of one model and reads the answers. */
export type Wire = (profile: Profile, origin: string) => (request: ModelRequest, line: Line) => AsyncIterable<WireEvent>

export const SDK_OPTIONS = {
  // The line sets the real key. This one keeps the SDK from looking for another.
  apiKey: 'none',
  // The loop owns retries and the idle timer: an SDK would retry a spent quota, and cannot retry a broken stream.
  maxRetries: 0,
  timeout: LONGEST_TIMEOUT_MS,
  logLevel: 'off',
} as const
