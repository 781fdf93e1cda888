import { limits } from '../../shared/limits.ts'
import type { ContextWindow } from '../models/model.ts'
import type { Exchange, Setup } from '../store/history.ts'
import type { Length } from './transcript.ts'

/** What a chat template adds around an entry, and what a picture costs, as if they were text. */
const FRAME_BYTES = 64
const IMAGE_BYTES = 6000

/** Code and command output take fewer bytes to a token than prose does. */
export const BYTES_PER_TOKEN = 3

export function textIn(entry: Exchange): string {
  if (entry.kind !== 'output') return entry.text
  return entry.part.type === 'call' ? entry.part.input : entry.part.text
}

export function imagesIn(entry: Exchange): number {
  if (entry.kind === 'message') return entry.images?.length ?? 0
  return entry.kind === 'result' && entry.image ? 1 : 0
}

export function bytesIn(entry: Exchange | Setup): number {
  if (entry.kind === 'setup')
    return Buffer.byteLength(entry.instructions + JSON.stringify(entry.tools)) + FRAME_BYTES * (4 + entry.tools.length)
  return Buffer.byteLength(textIn(entry)) + FRAME_BYTES + imagesIn(entry) * IMAGE_BYTES
}

/** How a context window is shared out. */
export class Budget {
  readonly window: ContextWindow
  /** The tokens that a request may take, leaving the rest for the answer. */
  readonly #room: number
  readonly #bytesPerToken: number

  constructor(window: ContextWindow) {
    this.window = window
    const { tokens, truncates } = window
    this.#room = tokens === null ? Infinity : tokens - Math.min(Math.max(tokens / 10, 512), 32_000)
    // A guess will not do where the server cuts silently. No token is shorter than a byte.
    this.#bytesPerToken = truncates ? 1 : BYTES_PER_TOKEN
  }

  tokensIn({ tokens, bytes }: Length): number {
    return Math.ceil(tokens + bytes / this.#bytesPerToken)
  }

  fits(length: Length): boolean {
    return this.tokensIn(length) <= this.#room
  }

  /** Not even if the text is as dense as prose gets. */
  cannotHold(bytes: number): boolean {
    return bytes / (this.window.truncates ? 1 : 5) > this.#room
  }

  #share(part: number, most: number): number {
    return Math.floor(Math.max(1024, Math.min(this.#room * part * this.#bytesPerToken, most)))
  }

  get resultBytes(): number {
    return this.#share(0.25, limits.toolResult)
  }

  get summaryBytes(): number {
    return this.#share(0.15, 24 * 1024)
  }

  get summaryRequestBytes(): number {
    return this.#share(0.6, 256 * 1024)
  }

  tooSmall(): string {
    const { tokens, truncates, howToRaise } = this.window
    const size = tokens === null ? '' : ` of ${tokens.toLocaleString('en')} tokens`
    const wary = truncates ? ' (counting a token for each new byte, since this server cuts a long prompt silently)' : ''
    return `The model's context window${size} is too small for this: the instructions, tools, AGENTS.md and your message leave no room to work${wary}. ${howToRaise}`
  }
}
