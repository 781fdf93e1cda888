import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import type { Server } from './endpoint.ts'

/**
 * `unreachable`: no connection could be made. `history`: the server objects to an item that it was sent.
 * `invalid`: it objects to the request without saying that. `refused`: a policy, a missing model, and all else.
 */
export type ModelErrorKind =
  | 'overflow'
  | 'rate'
  | 'quota'
  | 'authentication'
  | 'transient'
  | 'unreachable'
  | 'history'
  | 'invalid'
  | 'refused'

export class ModelError extends Refusal {
  readonly kind: ModelErrorKind
  /** How long the server asks to be left alone. */
  readonly retryAfterMs: number | undefined
  /** The context length that an overflow revealed. */
  readonly windowTokens: number | undefined

  constructor(kind: ModelErrorKind, message: string, details: { retryAfterMs?: number; windowTokens?: number } = {}) {
    super(message)
    this.kind = kind
    this.retryAfterMs = details.retryAfterMs
    this.windowTokens = details.windowTokens
  }
}

/** What a server said, in an HTTP error or inside a stream. */
export interface Complaint {
  status?: number | undefined
  code?: string | null | undefined
  type?: string | null | undefined
  message: string
}

const KINDS: [ModelErrorKind, RegExp][] = [
  ['overflow', /context_length_exceeded|exceed_context_size_error/],
  ['quota', /insufficient_quota|credit_balance_exhausted|spend_limit_exceeded|\b402\b/],
  ['authentication', /invalid_api_key|\b401\b/],
  ['rate', /rate_limit_exceeded|slow_down|\b429\b/],
  ['transient', /server_error|server_is_overloaded|\b(408|409|5\d\d)\b/],
]

function lead(kind: ModelErrorKind, { baseUrl, key }: Server, status: number | undefined): string {
  switch (kind) {
    case 'overflow':
      return "The thread no longer fits in the model's context window."
    case 'quota':
      return `The quota at ${baseUrl} is spent.`
    case 'authentication':
      return key ? `${baseUrl} rejected the API key.` : `${baseUrl} needs an API key.`
    case 'rate':
      return `${baseUrl} is limiting the rate of requests.`
    case 'transient':
      return `${baseUrl} failed.`
    case 'refused':
      return status === 404
        ? `${baseUrl} has no such model or API. Check the model's name, and that the address ends in /v1.`
        : `${baseUrl} refused the request.`
  }
}

/** Errors are stored and shown, and some servers quote the key back. */
const withoutKey = (text: string, { key }: Server): string =>
  key && key.length >= 8 ? text.replaceAll(key, '[key]') : text

export function errorFrom({ status, code, type, message }: Complaint, server: Server): ModelError {
  const labels = [code, type, status].join(' ')
  const kind = KINDS.find(([, pattern]) => pattern.test(labels))?.[0] ?? 'refused'
  return new ModelError(kind, `${lead(kind, server, status)} It said: ${withoutKey(message, server).slice(0, 1000)}`)
}

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'nothing is listening there. Is the server running?',
  ENOTFOUND: 'there is no such host.',
  EAI_AGAIN: 'its name could not be looked up. Is this machine online?',
}

export function connectionError(error: unknown, server: Server): ModelError {
  let root = error
  while (root instanceof Error && root.cause) root = root.cause
  const cause = CAUSES[codeOf(root) ?? ''] ?? withoutKey(messageOf(root), server)
  return new ModelError('transient', `The connection to ${server.baseUrl} failed: ${cause}`)
}
