import { isIP } from 'node:net'
import { unescape } from 'node:querystring'
import ipaddr from 'ipaddr.js'
import { Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../../system/environment.ts'
import { authorityOf, withoutBrackets, type Endpoint } from './endpoint.ts'

/** The user's own proxy. */
export type Upstream = Endpoint & {
  protocol: 'http' | 'https' | 'socks4' | 'socks5'
  credentials: { user: string; password: string } | null
}

const schemes = new Map<string, Pick<Upstream, 'protocol' | 'port'>>([
  ['http:', { protocol: 'http', port: 80 }],
  ['https:', { protocol: 'https', port: 443 }],
  ['socks:', { protocol: 'socks5', port: 1080 }],
  ['socks4:', { protocol: 'socks4', port: 1080 }],
  ['socks4a:', { protocol: 'socks4', port: 1080 }],
  ['socks5:', { protocol: 'socks5', port: 1080 }],
  ['socks5h:', { protocol: 'socks5', port: 1080 }],
])

export function upstreamFor(endpoint: Endpoint, scheme: 'http' | 'https', environment: Environment): Upstream | null {
  const read = (name: string) => environment[name.toLowerCase()] || environment[name] || ''
  const variable = [`${scheme.toUpperCase()}_PROXY`, 'ALL_PROXY'].find(read)
  const exemptions = read('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/)
  if (!variable || exemptions.some((entry) => exempts(entry, endpoint))) return null

  const text = read(variable).includes('://') ? read(variable) : `http://${read(variable)}`
  const url = URL.canParse(text) ? new URL(text) : null
  const known = url && schemes.get(url.protocol)
  // The value may hold a password, and this message goes to the command.
  if (!url?.hostname || !known) throw new Refusal(`${variable} is not an http, https or socks URL`)
  return {
    protocol: known.protocol,
    host: withoutBrackets(url.hostname),
    port: Number(url.port || known.port),
    credentials: url.username ? { user: unescape(url.username), password: unescape(url.password) } : null,
  }
}

/** As curl reads NO_PROXY: a name covers its subdomains, and a range covers literal addresses. */
function exempts(entry: string, endpoint: Endpoint): boolean {
  const { host, port } = endpoint
  if (entry === '*') return true
  if (!isIP(host)) {
    const suffix = `.${entry.replace(/^\*?\./, '').replace(/\.$/, '')}`
    return `.${host}`.endsWith(suffix) || `.${host}:${port}`.endsWith(suffix)
  }
  if (!ipaddr.isValidCIDR(entry)) return withoutBrackets(entry) === host || entry === authorityOf(endpoint)
  const [address, range] = [ipaddr.parse(host), ipaddr.parseCIDR(entry)]
  return address.kind() === range[0].kind() && address.match(range)
}

export function authorizationFor({ credentials }: Upstream): Record<string, string> {
  if (!credentials) return {}
  const encoded = Buffer.from(`${credentials.user}:${credentials.password}`).toString('base64')
  return { 'proxy-authorization': `Basic ${encoded}` }
}
