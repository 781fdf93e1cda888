import {
  auth,
  extractWWWAuthenticateParams,
  UnauthorizedError,
  type AuthProvider,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { awaitBrowser } from '../web/sign-in-callback.ts'
import { fetchIn } from './fetching.ts'
import { addressOf, type Starting } from './launch.ts'

const REQUEST_MS = 20_000

function timedFetch({ options }: Starting, ...signals: AbortSignal[]): FetchLike {
  const fetch = fetchIn(options.environment)
  return (url, init) => fetch(url, { ...init, signal: AbortSignal.any([...signals, AbortSignal.timeout(REQUEST_MS)]) })
}

type Account = Pick<Starting, 'secrets' | 'log'>

function keep({ secrets, log }: Account, client: StoredOAuthClientInformation, tokens: StoredOAuthTokens): void {
  for (const secret of [tokens.access_token, tokens.refresh_token, client.client_secret]) log.hide(secret)
  secrets.change({ signIn: { client, tokens } })
}

/** Sends the stored token and refreshes it. Where only the user could help, it fails: a turn never opens a sign-in. */
export function signedIn(starting: Starting, serverUrl: URL): AuthProvider {
  const { secrets, log } = starting
  const refuse = (): never => {
    throw new UnauthorizedError()
  }
  async function refresh(challenge: Response): Promise<void> {
    const { client, tokens } = secrets.read().signIn ?? refuse()
    const provider: OAuthClientProvider = {
      redirectUrl: 'http://127.0.0.1/callback',
      clientMetadata: { redirect_uris: [] },
      sdkLogger: { warn: (message) => log.notice(String(message)) },
      clientInformation: () => client,
      tokens: () => tokens,
      saveTokens(fresh) {
        // The user may have signed out meanwhile.
        if (secrets.read().signIn) keep({ secrets, log }, client, fresh)
      },
      invalidateCredentials() {
        secrets.change({ signIn: undefined })
        refuse()
      },
      saveCodeVerifier: refuse,
      codeVerifier: refuse,
      redirectToAuthorization: refuse,
    }
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(challenge)
    await auth(provider, { serverUrl, resourceMetadataUrl, fetchFn: timedFetch(starting) })
  }
  // A refresh token may be good for one use, so calls that are refused together share one refresh.
  let refreshing: Promise<void> | undefined
  return {
    async token() {
      const token = secrets.read().signIn?.tokens.access_token
      log.hide(token)
      return token
    },
    onUnauthorized: ({ response }) => (refreshing ??= refresh(response).finally(() => (refreshing = undefined))),
  }
}

/** Returns the page to open, and a promise that settles when the user is through, or `signal` gives it up. */
export async function beginSignIn(starting: Starting, signal: AbortSignal) {
  const { secrets, log } = starting
  const { scopes, oauth } = starting.definition.table
  const { url: serverUrl, headers } = addressOf(starting)
  if (headers.has('authorization')) throw new Refusal('It is set up with a token. Take that out to sign in instead.')
  const fetchFn = timedFetch(starting, signal)
  const state = crypto.randomUUID()
  let client: StoredOAuthClientInformation | undefined = oauth?.client_id ? { client_id: oauth.client_id } : undefined
  let discovered: OAuthDiscoveryState | undefined
  let verifier = ''
  let page = ''

  async function finish(answer: URLSearchParams): Promise<void> {
    const authorizationCode = answer.get('code')
    if (!authorizationCode) throw new Refusal(`the server said ${answer.get('error')?.slice(0, 100) ?? 'nothing'}`)
    await auth(provider, { serverUrl, authorizationCode, iss: answer.get('iss') ?? undefined, fetchFn })
  }
  const browser = await awaitBrowser({ port: oauth?.callback_port ?? 0, path: '/callback', state, finish })
  const provider: OAuthClientProvider = {
    redirectUrl: browser.redirectUrl,
    clientMetadata: {
      client_name: 'Warrant',
      redirect_uris: [browser.redirectUrl],
      token_endpoint_auth_method: 'none',
    },
    sdkLogger: { warn: (message) => log.notice(String(message)) },
    state: () => state,
    clientInformation: () => client,
    saveClientInformation: (registered) => void (client = registered),
    discoveryState: () => discovered,
    saveDiscoveryState: (found) => void (discovered = found),
    codeVerifier: () => verifier,
    saveCodeVerifier: (made) => void (verifier = made),
    redirectToAuthorization: ({ href }) => void (page = href),
    tokens: () => undefined,
    saveTokens(tokens) {
      signal.throwIfAborted()
      if (client) keep({ secrets, log }, client, tokens)
    },
  }
  signal.addEventListener('abort', () => browser.reject(signal.reason))

  try {
    signal.throwIfAborted()
    // The server's refusal says where its sign-in is, and which scope it wants.
    const refusal = await fetchFn(serverUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    })
    await refusal.body?.cancel()
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(refusal)
    await auth(provider, { serverUrl, resourceMetadataUrl, scope: scopes?.join(' ') ?? scope, fetchFn })
    if (!/^https?:/.test(page)) throw new Refusal('its sign-in page is not a web address')
    return { page, done: browser.done }
  } catch (error) {
    browser.reject(error)
    throw new Refusal(`The sign-in cannot start: ${log.redact(messageOf(error)).slice(0, 400)}`)
  }
}
