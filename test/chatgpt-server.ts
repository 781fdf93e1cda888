import { createHash, generateKeyPairSync, randomUUID, sign } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { startModel } from './model-server.ts'

const RESOURCE = 'https://api.openai.com/v1'
const SCOPE = 'openid profile email offline_access resource.invoke chatgpt.tokens.use.direct'
const FORBIDDEN = `previous_response_id background conversation max_output_tokens max_tool_calls metadata moderation
  multi_agent prompt prompt_cache_retention safety_identifier temperature top_logprobs top_p truncation user`.split(
  /\s+/,
)
const MODELS = [
  { slug: 'gpt-hidden', visibility: 'hide' },
  {
    ...{ slug: 'gpt-6.2-sol', display_name: 'Sol', visibility: 'list', context_window: 123_000 },
    supported_reasoning_levels: [{ effort: 'low' }, { effort: 'high' }, { effort: 'ultra' }],
  },
  { slug: 'gpt-5.5', display_name: '5.5', visibility: 'list', input_modalities: ['text'] },
]

const keys = generateKeyPairSync('rsa', { modulusLength: 2048 })
const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url')
const now = () => Math.floor(Date.now() / 1000)

/** The first parameter of a request that a plan does not take. */
function unsupportedIn(body, alsoRefused) {
  const tool = body.tools?.findIndex(
    ({ type }) => type !== 'namespace' && (type !== 'web_search' || alsoRefused.includes(type)),
  )
  const item = body.input.findIndex(
    ({ role, type, namespace }) => role === 'system' || (type === 'function_call' && !namespace),
  )
  if (tool >= 0) return `tools[${tool}].type`
  if (item >= 0) return `input[${item}]`
  if (body.reasoning?.effort === 'ultra') return 'reasoning.effort'
  return [...FORBIDDEN, ...alsoRefused].find((name) => name in body)
}

/**
 * Sign in with ChatGPT as OpenAI documents it, on loopback. Fetching the page stands for the user's consent. Requests
 * that pass go on to a scripted model. A test changes `quirks` to make the service misbehave, or the user refuse.
 */
export async function startChatGpt(script = []) {
  const model = await startModel(script)
  const quirks = { email: 'ada@example.com', lifetime: 3600, claims: {}, callback: {}, unsupported: [] }
  /** `faults` are the client's breaches of the protocol. */
  const seen = { pages: [], refreshes: 0, revoked: [], issued: [], faults: [] }
  const [clients, codes, access, refresh] = [new Map(), new Map(), new Set(), new Map()]

  const decline = (error, status = 400) => [status, { error }]
  const breach = (what, answer = decline('invalid_request')) => (seen.faults.push(what), answer)
  const apiError = (status, code, more = {}) => decline({ code, message: 'No.', ...more }, status)

  function grant(client_id, more = {}) {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`]
    access.add(access_token)
    refresh.set(refresh_token, client_id)
    seen.issued.push(access_token, refresh_token)
    const times = { expires_in: quirks.lifetime, earliest_refresh_at: now() + quirks.lifetime - 360 }
    return [200, { token_type: 'Bearer', access_token, refresh_token, scope: quirks.scope ?? SCOPE, ...times, ...more }]
  }

  function idToken({ client_id, nonce }) {
    const claims = { iss: url, aud: client_id, sub: `user-${quirks.email}`, email: quirks.email, nonce }
    const signed = `${encode({ alg: 'RS256', kid: 'one' })}.${encode({ ...claims, iat: now(), exp: now() + 60, ...quirks.claims })}`
    return `${signed}.${sign('sha256', Buffer.from(quirks.forged ? '' : signed), keys.privateKey).toString('base64url')}`
  }

  const routes = {
    'GET /.well-known/jwks.json': () => [200, { keys: [{ ...keys.publicKey.export({ format: 'jwk' }), kid: 'one' }] }],

    'GET /api/accounts/authorize'(query) {
      seen.pages.push(query)
      const isNew = query.client_id === 'dynamic_agent_client'
      const isRight =
        (isNew ? query.agent_name_hint : clients.has(query.client_id)) &&
        /^urn:uuid:[\da-f-]{36}$/.test(query.ext_agent_host_id) &&
        /^http:\/\/127\.0\.0\.1:\d+\/auth\/callback$/.test(query.redirect_uri) &&
        [query.scope, query.resource, query.response_type, query.code_challenge_method].join() ===
          [SCOPE, RESOURCE, 'code', 'S256'].join() &&
        [query.state, query.nonce, query.code_challenge].every(Boolean)
      if (!isRight) return breach('authorize')
      const [code, client_id] = [randomUUID(), isNew ? `oaiapp_${randomUUID()}` : query.client_id]
      clients.set(client_id, quirks.email)
      codes.set(code, { ...query, client_id })
      const back = new URLSearchParams({ code, state: query.state, ...(isNew && { client_id }), ...quirks.callback })
      return [302, {}, { location: `${query.redirect_uri}?${back.toString()}` }]
    },

    'POST /api/accounts/oauth/token'(form) {
      if (form.resource !== RESOURCE || 'client_secret' in form || 'scope' in form) return breach('token')
      if (form.grant_type === 'refresh_token') {
        if (quirks.refreshAnswer) return quirks.refreshAnswer
        if (refresh.get(form.refresh_token) !== form.client_id)
          return breach('reuse', apiError(401, 'refresh_token_reused'))
        refresh.delete(form.refresh_token)
        seen.refreshes++
        return grant(form.client_id)
      }
      const asked = codes.get(form.code)
      const challenge = createHash('sha256').update(form.code_verifier).digest('base64url')
      const isRight =
        codes.delete(form.code) && ['client_id', 'redirect_uri'].every((name) => asked[name] === form[name])
      if (!isRight || challenge !== asked.code_challenge) return breach('exchange')
      return quirks.free ? decline('invalid_grant') : grant(form.client_id, { id_token: idToken(asked) })
    },

    'POST /api/accounts/oauth/revoke'({ token, token_type_hint, client_id }) {
      if (token_type_hint !== 'refresh_token' || refresh.get(token) !== client_id) return breach('revoke')
      refresh.delete(token)
      seen.revoked.push(token)
      return [200, {}]
    },

    'GET /v1/models': () => [200, { models: MODELS }],

    async 'POST /v1/responses'(body) {
      const param = unsupportedIn(body, quirks.unsupported)
      const refusal = apiError(400, 'subscription_sharing_unsupported_capability', { param })
      if (param) return quirks.unsupported.length > 0 ? refusal : breach(param, refusal)
      const tools = body.tools.flatMap((tool) => tool.tools ?? tool)
      const answer = await fetch(`${model.url}/responses`, { method: 'POST', body: JSON.stringify({ ...body, tools }) })
      const namespace = JSON.stringify(body.tools[0]?.name)
      return [
        answer.status,
        (await answer.text()).replaceAll(/"type":"(function|custom_tool)_call",/g, `$&"namespace":${namespace},`),
      ]
    },
  }

  async function answer(request) {
    const { pathname, searchParams } = new URL(request.url, url)
    const [route, sent] = [routes[`${request.method} ${pathname}`], await text(request)]
    if (!route) return breach(pathname, apiError(403, 'subscription_sharing_route_not_supported'))
    if (!pathname.startsWith('/v1/')) return route(Object.fromEntries(sent ? new URLSearchParams(sent) : searchParams))
    const token = request.headers.authorization?.replace('Bearer ', '')
    if (access.has(token) && !quirks.rejectsAll) return route(sent && JSON.parse(sent))
    return apiError(401, 'subscription_sharing_invalid_user', { message: `${token} is no good.` })
  }

  const server = createServer((request, response) => {
    void answer(request).then(([status, body, headers]) => {
      // The stream has no Content-Type.
      if (typeof body === 'string') response.writeHead(status).end(body)
      else response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  const url = `http://127.0.0.1:${port}`
  const close = () => (model.close(), server.close().closeAllConnections())
  return { env: { WARRANT_CHATGPT_MOCK_PORT: String(port) }, model, quirks, seen, access, close }
}
