import OpenAI, { APIError } from 'openai'
import { Refusal } from '../../shared/errors.ts'
import type { Server } from './endpoint.ts'
import { connectionError, errorFrom, ModelError } from './errors.ts'

export function openAiClient({ baseUrl, key }: Server): OpenAI {
  if (key && !/^[\x21-\x7e]+$/.test(key))
    throw new Refusal('The API key holds a space or a character that no key has. Copy it again.')
  return new OpenAI({
    baseURL: baseUrl,
    // The SDK insists on a key, and a local server needs none.
    apiKey: key ?? 'none',
    defaultHeaders: key ? {} : { Authorization: null },
    // The SDK would also retry a spent quota, and cannot retry a broken stream.
    maxRetries: 0,
    logLevel: 'off',
  })
}

export function modelErrorOf(error: unknown, server: Server): ModelError {
  if (error instanceof ModelError) return error
  return error instanceof APIError && (error.status || error.error)
    ? errorFrom(error, server)
    : connectionError(error, server)
}

/** Also proves the address and the key. Empty for a server that keeps no list. */
export async function listModels(server: Server): Promise<string[]> {
  const client = openAiClient(server)
  try {
    const { data } = await client.models.list({ timeout: 15_000 })
    return data.map(({ id }) => id).filter((id) => typeof id === 'string')
  } catch (error) {
    // 403 is a key that may use models but not list them.
    if (error instanceof APIError && [403, 404, 405].includes(Number(error.status))) return []
    throw modelErrorOf(error, server)
  }
}
