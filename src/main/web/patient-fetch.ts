import type { Dispatcher, RequestInit } from 'undici'
import { authorityOf, withoutBrackets } from '../sandbox/network/endpoint.ts'
import { reachOf } from '../sandbox/network/reach.ts'
import { upstreamFor, type Upstream } from '../sandbox/network/upstream.ts'
import { prepareToFetch } from '../system/certificates.ts'
import type { Environment } from '../system/environment.ts'

/** The user's proxy for a server that the user has set up. Loopback has none. */
export function proxyFor(url: string | URL, environment: Environment): Upstream | null {
  const { hostname, port, protocol } = new URL(url)
  const host = withoutBrackets(hostname)
  if (/(^|\.)localhost$/.test(host) || reachOf(host) === 'loopback') return null
  const secure = protocol === 'https:'
  return upstreamFor({ host, port: Number(port || (secure ? 443 : 80)) }, secure ? 'https' : 'http', environment)
}

function urlOf(proxy: Upstream): string {
  const { user = '', password = '' } = proxy.credentials ?? {}
  const login = user && `${encodeURIComponent(user)}:${encodeURIComponent(password)}@`
  return `${proxy.protocol}://${login}${authorityOf(proxy)}`
}

const dispatchers = new Map<string, Dispatcher>()

/** Unlike Node's own fetch, it takes a proxy and never gives up on a silent server. Loading it takes a while. */
export async function patientFetch(proxy: Upstream | null, url: string | URL, init: RequestInit) {
  const { Agent, ProxyAgent, fetch } = await import('undici')
  prepareToFetch(url)
  const uri = proxy ? urlOf(proxy) : ''
  const options = { headersTimeout: 0, bodyTimeout: 0 }
  const dispatcher =
    dispatchers.get(uri) ?? (uri ? new ProxyAgent({ ...options, uri, proxyTunnel: false }) : new Agent(options))
  dispatchers.set(uri, dispatcher)
  return fetch(url, { ...init, dispatcher })
}
