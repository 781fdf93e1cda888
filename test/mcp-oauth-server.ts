import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

/** An MCP server that takes only the tokens in `valid`, and the authorization server that issues them. */
export async function startGuardedServer() {
  const state = { valid: new Set<string>(), refreshable: new Set<string>(), seen: [], moveTo: null }
  const codes = new Map()

  function issue() {
    const [access_token, refresh_token] = [`access-${crypto.randomUUID()}`, `refresh-${crypto.randomUUID()}`]
    state.valid.add(access_token)
    state.refreshable.add(refresh_token)
    return { access_token, refresh_token, token_type: 'Bearer' }
  }

  function mcp({ method, headers }, body) {
    if (state.moveTo) return [307, {}, { location: state.moveTo }]
    const token = headers.authorization?.replace('Bearer ', '')
    if (!state.valid.has(token))
      return [401, {}, { 'www-authenticate': `Bearer resource_metadata="${origin}/about", scope="tools"` }]
    if (method !== 'POST') return [405, {}]
    const { id, method: asked, params } = JSON.parse(body)
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: 'guarded', version: '1' } },
      'tools/list': { tools: [{ name: 'whoami', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: `You are ${token}.` }] },
    }[asked]
    return id === undefined ? [202, {}] : [200, { jsonrpc: '2.0', id, result }]
  }

  const routes = {
    '/mcp': mcp,
    '/about': () => [200, { resource: `${origin}/mcp`, authorization_servers: [origin] }],
    '/.well-known/oauth-authorization-server': () => [
      200,
      {
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      },
    ],
    '/register': (_request, body) => [201, { ...JSON.parse(body), client_id: 'client' }],
    '/authorize'(_request, _body, query) {
      const code = crypto.randomUUID()
      codes.set(code, query.get('code_challenge'))
      return [302, {}, { location: `${query.get('redirect_uri')}?code=${code}&state=${query.get('state')}` }]
    },
    '/token'(_request, body) {
      const form = new URLSearchParams(body)
      const proof = createHash('sha256')
        .update(form.get('code_verifier') ?? '')
        .digest('base64url')
      const good = state.refreshable.delete(form.get('refresh_token')) || codes.get(form.get('code')) === proof
      return good ? [200, issue()] : [400, { error: 'invalid_grant' }]
    },
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin)
    state.seen.push({ pathname, headers: request.headers })
    const [status, body, headers] = routes[pathname]?.(request, await text(request), searchParams) ?? [404, {}]
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
  }).listen(0, '127.0.0.1')
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`
  return Object.assign(state, { url: `${origin}/mcp` })
}
