import * as z from 'zod'
import { keepModels } from './chatgpt/models.ts'
import { leadingTo } from './complaints.ts'
import { accepted, bodyOf, fetchBody, send } from './http.ts'
import { ModelError } from './model.ts'
import { rootOf, type Server } from './providers.ts'

const TIMEOUT_MS = 15_000
/** 403 is a key that may use models but not list them. */
const NO_LIST = [403, 404, 405]
const ANTHROPIC_VERSION = { 'anthropic-version': '2023-06-01' }

const List = z.object({ data: z.array(z.object({ id: z.string() })) })

/** Empty for a server that keeps no list. */
export async function listModels(server: Server): Promise<string[]> {
  const { keyCheck, listPrefix = '' } = server.kind?.quirks ?? {}
  const signal = AbortSignal.timeout(TIMEOUT_MS)
  try {
    if (server.plan)
      return await keepModels(server.plan, await fetchBody(server, `${server.baseUrl}/models`, { signal }))
    if (keyCheck) await fetchBody(server, server.baseUrl + keyCheck, { signal })
    const answer = await (server.api === 'anthropic'
      ? send(server, `${rootOf(server)}/v1/models?limit=1000`, { signal, headers: ANTHROPIC_VERSION })
      : send(server, `${server.baseUrl}/models`, { signal }))
    const body = await bodyOf(NO_LIST.includes(answer.status) ? answer : await accepted(answer, server))
    signal.throwIfAborted()
    const models = List.safeParse(body).data?.data ?? []
    return models.map(({ id }) => (id.startsWith(listPrefix) ? id.slice(listPrefix.length) : id))
  } catch (error) {
    if (!signal.aborted) throw error
    const message = `${server.baseUrl} did not answer within ${TIMEOUT_MS / 1000} seconds.`
    throw leadingTo('baseUrl', server, new ModelError('unreachable', message))
  }
}
