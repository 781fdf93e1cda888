import { codeOf, messageOf } from '../../shared/errors.ts'

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'nothing is listening there. Is the server running?',
  ENOTFOUND: 'there is no such host.',
  EAI_AGAIN: 'its name could not be looked up. Is this machine online?',
}
/** The connection was made, and then lost. */
const LOST = new Set(['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET', 'UND_ERR_HEADERS_TIMEOUT'])

function rootCauseOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCauseOf(error.cause) : error
}

/** Why a fetch failed. */
export function causeOf(error: unknown): string {
  const root = rootCauseOf(error)
  const code = codeOf(root) ?? ''
  return CAUSES[code] ?? (messageOf(root) || code)
}

export const wasLost = (error: unknown): boolean => LOST.has(codeOf(rootCauseOf(error)) ?? '')
