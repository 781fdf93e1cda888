import * as z from 'zod'
import { FieldRefusal, Refusal } from '../../shared/errors.ts'
import { Api, apiNames } from '../../shared/models.ts'
import { complaint, isAboutModel } from './complaints.ts'
import type { Endpoint } from './endpoint.ts'
import { bodyOf, send } from './http.ts'
import { ModelError } from './model.ts'
import { listModels } from './model-list.ts'
import { openModel } from './open-model.ts'
import { rootOf, type Server } from './providers.ts'

const GREETING = 'This tests the connection. Say OK.'
const PROBE_MS = 15_000
/** A local server may have to load the model first. */
const ANSWER_MS = 120_000

const NO_PATH = [404, 405, 501]
/** By a gateway, before the path is looked at. */
const TURNED_AWAY = [401, 403, 502, 503, 504]
const Completion = z.object({ id: z.string(), model: z.string() })

const ROUTES: Record<Api, (server: Server) => string> = {
  responses: ({ baseUrl }) => `${baseUrl}/responses`,
  chat: ({ baseUrl }) => `${baseUrl}/chat/completions`,
  anthropic: (server) => `${rootOf(server)}/v1/messages`,
}

/** Sends the API an empty request, which costs nothing. A server that has the API objects to it, but knows the path. */
async function serves(server: Server): Promise<boolean> {
  const headers = { 'content-type': 'application/json', 'anthropic-version': '2023-06-01' }
  const outgoing = { method: 'POST', headers, body: '{}', signal: AbortSignal.timeout(PROBE_MS) }
  const url = ROUTES[server.api](server)
  const answer = await send(server, url, outgoing)
  const [{ status, ok }, type, body] = [answer, answer.headers.get('content-type') ?? '', await bodyOf(answer)]
  const isPage = type.startsWith('text/html')
  // Some servers answer every path with 200.
  if (ok) return type.startsWith('text/event-stream') || Completion.safeParse(body).success
  if (!isPage && isAboutModel(JSON.stringify(body).replaceAll(new URL(url).pathname, ''))) return true
  if (TURNED_AWAY.includes(status)) throw complaint(body, server, answer)
  return !isPage && !NO_PATH.includes(status)
}

/** Throws unless the server has its API at its address. It looks for what was meant, on that same host and port. */
async function findApi(server: Server): Promise<void> {
  if (await serves(server)) return
  const { baseUrl, api } = server
  const stem = baseUrl.replace(/(\/v1)?(\/(responses|chat\/completions|messages|models))?$/, '')
  const near = [...new Set([baseUrl, `${stem}/v1`, stem, new URL('/v1', baseUrl).href])]
  const guesses = [api, ...Api.options.filter((other) => other !== api)].flatMap((each) =>
    near.map((address): Server => ({ ...server, api: each, baseUrl: address })),
  )
  const answers = await Promise.all(guesses.slice(1).map((guess) => serves(guess).catch(() => false)))
  const found = guesses.slice(1)[answers.indexOf(true)]
  const missing = `There is no ${apiNames[api]} API at ${baseUrl}.`
  if (!found) throw new FieldRefusal('baseUrl', `${missing} Check the address in the server's documentation.`)
  if (found.api === api) throw new FieldRefusal('baseUrl', `${missing} It is at ${found.baseUrl}.`)
  const where = found.baseUrl === baseUrl ? '' : ` at ${found.baseUrl}`
  throw new FieldRefusal('api', `${missing} The server speaks ${apiNames[found.api]}${where}.`)
}

/** Asks the model as a turn would, and hangs up at its first word. */
async function greet(endpoint: Endpoint, closing: AbortSignal): Promise<void> {
  const patience = AbortSignal.timeout(ANSWER_MS)
  // Any window holds a greeting, so one that the server does not tell is no reason to send nothing.
  const model = await openModel({ ...endpoint, contextWindow: endpoint.contextWindow ?? 4096 })
  const history = [{ kind: 'message', role: 'user', source: 'user', text: GREETING } as const]
  const request = { instructions: 'Be brief.', tools: [], history, cacheKey: 'trial', images: '' }
  try {
    for await (const _ of model.stream(request, AbortSignal.any([closing, patience]))) return
  } catch (error) {
    if (patience.aborted) throw new Refusal(`${endpoint.model} did not answer within ${ANSWER_MS / 1000} seconds.`)
    // A limit on the rate proves all that was typed.
    if (!(error instanceof ModelError && error.kind === 'rate')) throw error
  }
}

/** Proves a server's address, API and key by real requests, and with an endpoint its model too. Returns its models. */
export async function tryOut(server: Server, endpoint: Endpoint | null, closing: AbortSignal): Promise<string[]> {
  try {
    const models = await listModels(server)
    // A local server can take minutes to load a model, which is asked about once it is chosen.
    await (endpoint && !server.kind?.local ? greet(endpoint, closing) : findApi(server))
    return models
  } catch (error) {
    if (!(error instanceof ModelError)) throw error
    if (error.kind !== 'authentication' && error.kind !== 'unreachable')
      await findApi(server).catch((deeper: unknown) => {
        if (deeper instanceof FieldRefusal) throw deeper
      })
    throw error.remedy ? new FieldRefusal(error.remedy.at, error.message) : error
  }
}
