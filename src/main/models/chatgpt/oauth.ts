import * as oauth from 'oauth4webapi'
import * as z from 'zod'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { fetchIn } from '../../mcp/fetching.ts'
import { awaitBrowser } from '../../web/sign-in-callback.ts'
import { causeOf } from '../fetch-failure.ts'
import type { Account, Tokens } from './record.ts'
import type { Service } from './service.ts'

const NEW_CLIENT = 'dynamic_agent_client'
const PLAN_SCOPE = 'chatgpt.tokens.use.direct'
const SCOPE = `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`
const resource = 'https://api.openai.com/v1'
const REQUEST_MS = 30_000
const REFRESH_AHEAD_MS = 5 * 60_000

/** OpenAI's sign-in turned a request down. Like every error from here it has no `cause`, which could hold a token. */
export class Declined extends Refusal {
  readonly code: string

  constructor(code: string) {
    super(`OpenAI answered "${code}"`)
    this.code = code
  }
}

/** As OAuth words it, as OpenAI's API does, and as its gateway does. */
const Objection = z.union([
  z.object({ error: z.string() }).transform(({ error }) => error),
  z.object({ error: z.object({ code: z.string() }) }).transform(({ error }) => error.code),
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
])

const Granted = z.object({
  access_token: z.string().min(1),
  refresh_token: z.string().min(1).optional(),
  expires_in: z.coerce.number().catch(3600),
  earliest_refresh_at: z.number().optional().catch(undefined),
})

function tokensIn(answer: unknown, lastRefresh?: string): Tokens {
  const granted = Granted.safeParse(answer).data
  const refresh = granted?.refresh_token ?? lastRefresh
  if (!granted || !refresh) throw new Refusal("OpenAI's answer lacks a token")
  const expiresAt = Date.now() + granted.expires_in * 1000
  const earliest = (granted.earliest_refresh_at ?? 0) * 1000
  const refreshAt = Math.min(expiresAt, Math.max(earliest, expiresAt - REFRESH_AHEAD_MS))
  return { access: granted.access_token, refresh, refreshAt, expiresAt }
}

function connect({ issuer, environment }: Service) {
  const server = {
    issuer,
    token_endpoint: `${issuer}/api/accounts/oauth/token`,
    revocation_endpoint: `${issuer}/api/accounts/oauth/revoke`,
    jwks_uri: `${issuer}/.well-known/jwks.json`,
  }
  async function send(url: string, init: RequestInit): Promise<Response> {
    const timed = { ...init, signal: AbortSignal.timeout(REQUEST_MS) }
    const answer = await fetchIn(environment)(url, timed).catch((error: unknown) => {
      throw new Refusal(`the connection to ${issuer} failed: ${causeOf(error)}`)
    })
    if (answer.ok) return answer
    const code = Objection.safeParse(await answer.json().catch(() => null)).data
    throw new Declined(code?.slice(0, 200) ?? `HTTP ${answer.status}`)
  }
  return { server, http: { [oauth.customFetch]: send, [oauth.allowInsecureRequests]: issuer.startsWith('http:') } }
}

export async function refresh(service: Service, client_id: string, token: string): Promise<Tokens> {
  const { server, http } = connect(service)
  const options = { ...http, additionalParameters: { resource } }
  const answer = await oauth.refreshTokenGrantRequest(server, { client_id }, oauth.None(), token, options)
  // The old token is spent by now, so the new one must not be lost over an ID token that nothing here uses.
  return tokensIn(await answer.json().catch(() => null), token)
}

export async function revoke(service: Service, client_id: string, token: string): Promise<void> {
  const { server, http } = connect(service)
  const options = { ...http, additionalParameters: { token_type_hint: 'refresh_token' } }
  await (await oauth.revocationRequest(server, { client_id }, oauth.None(), token, options)).body?.cancel()
}

interface SignIn {
  /** Null registers Warrant with whichever account the user picks. */
  account: Account | null
  hostId: string
  port: number
  onWrongState: () => void
  /** OpenAI has issued a client id, which stays good even if the rest fails. */
  onRegistered: (clientId: string) => Promise<unknown>
  onSignedIn: (account: Account, tokens: Tokens) => Promise<void>
}

function clientIdIn(answer: URLSearchParams, account: Account | null): string {
  const error = answer.get('error')
  if (error === 'access_denied') throw new Refusal('it was cancelled or refused in the browser')
  if (error) throw new Declined([error, ...answer.getAll('error_description')].join(': ').slice(0, 200))
  const clientId = answer.get('client_id') || account?.clientId
  if (!clientId || clientId === NEW_CLIENT) throw new Refusal('OpenAI issued no client id')
  if (account && clientId !== account.clientId)
    throw new Refusal('OpenAI answered with another client id than this account has. Sign in as another account')
  return clientId
}

function explained(error: unknown): never {
  if (error instanceof Declined && error.code === 'invalid_grant')
    throw new Refusal('OpenAI refused it (invalid_grant). It takes a Plus or Pro plan, and a page that has not expired')
  if (error instanceof Refusal) throw error
  const late = error instanceof oauth.OperationProcessingError && error.code === oauth.JWT_TIMESTAMP_CHECK
  throw new Refusal(
    late
      ? "the ID token has expired, or is not valid yet. Check this machine's clock"
      : `OpenAI's answer could not be verified: ${messageOf(error)}`,
  )
}

/** Returns the page to open, and a promise that settles when the user is through. A refusal's message is a clause. */
export async function beginSignIn(service: Service, { account, hostId, port, ...on }: SignIn) {
  const { server, http } = connect(service)
  const [state, nonce] = [oauth.generateRandomState(), oauth.generateRandomNonce()]
  const verifier = oauth.generateRandomCodeVerifier()

  async function exchange(answer: URLSearchParams): Promise<[Account, Tokens]> {
    const clientId = clientIdIn(answer, account)
    const client = { client_id: clientId, id_token_signed_response_alg: 'RS256' }
    const code = oauth.validateAuthResponse(server, client, answer, state)
    if (!account) await on.onRegistered(clientId)
    const options = { ...http, additionalParameters: { resource } }
    const [none, back] = [oauth.None(), browser.redirectUrl]
    const response = await oauth.authorizationCodeGrantRequest(server, client, none, code, back, verifier, options)
    const granted = await oauth.processAuthorizationCodeResponse(server, client, response, { expectedNonce: nonce })
    await oauth.validateApplicationLevelSignature(server, response, http)
    const claims = oauth.getValidatedIdTokenClaims(granted)
    const [sub = null, email] = [claims?.sub, claims?.['email']]
    if (account?.subject && account.subject !== sub)
      throw new Refusal(`the browser is not signed in as ${account.email ?? 'before'}. Sign in as another account`)
    if (!granted.scope?.split(' ').includes(PLAN_SCOPE))
      throw new Refusal('Warrant was not allowed to use your plan. Try again, and allow that')
    return [{ clientId, subject: sub, email: typeof email === 'string' ? email : null }, tokensIn(granted)]
  }

  const browser = await awaitBrowser({
    ...{ port, path: '/auth/callback', state, onWrongState: on.onWrongState },
    finish: async (answer): Promise<void> => on.onSignedIn(...(await exchange(answer).catch(explained))),
  })
  // The page's address is printed and handed to a browser, so it holds no ID token as a hint.
  const query = new URLSearchParams({
    ...(account ? { client_id: account.clientId } : { client_id: NEW_CLIENT, agent_name_hint: 'Warrant' }),
    ...(account?.email && { login_hint: account.email }),
    ...{ ext_agent_host_id: hostId, redirect_uri: browser.redirectUrl, scope: SCOPE, resource },
    ...{ response_type: 'code', state, nonce, code_challenge_method: 'S256' },
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
  })
  return { page: `${service.issuer}/api/accounts/authorize?${query.toString()}`, ...browser }
}
