import { isIP, isIPv6 } from 'node:net'
import ipaddr from 'ipaddr.js'

/** `host` is canonical, so that one host has one spelling. An IPv6 address has no brackets. */
export type Endpoint = { host: string; port: number }

const longestName = 253

export const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1')
export const canonicalAddress = (address: string): string => ipaddr.process(address).toString()

export function authorityOf({ host, port }: Endpoint): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`
}

/** The `host:port` of a CONNECT request. */
export function readAuthority(authority: string): Endpoint | null {
  return /^[^/\\?#@]+:\d+$/.test(authority) ? (readUrl(`http://${authority}`)?.endpoint ?? null) : null
}

/** The absolute URL of a plain request. The path stays as it was sent. */
export function readUrl(text: string): { endpoint: Endpoint; path: string } | null {
  const [, origin = '', rest = ''] = /^(http:\/\/[^/\\?#]+)([/?].*)?$/i.exec(text) ?? []
  if (!URL.canParse(origin)) return null
  const url = new URL(origin)
  const host = withoutBrackets(url.hostname).replace(/\.$/, '')
  const port = Number(url.port || 80)
  const isName = host.length <= longestName && /^[\w-]+(\.[\w-]+)*$/.test(host)
  if (port === 0 || !(isIP(host) || isName)) return null
  return {
    endpoint: { host: isIP(host) ? canonicalAddress(host) : host, port },
    path: rest.startsWith('/') ? rest : `/${rest}`,
  }
}
