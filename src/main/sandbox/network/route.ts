import { lookup as lookUpName } from 'node:dns/promises'
import { isIP, isIPv4 } from 'node:net'
import { networkInterfaces } from 'node:os'
import type { Reach } from '../../../shared/access.ts'
import { codeOf, messageOf, Refusal } from '../../../shared/errors.ts'
import { authorityOf, canonicalAddress, type Endpoint } from './endpoint.ts'
import { reachOf } from './reach.ts'
import type { Upstream } from './upstream.ts'

/** `address` is null for a name that has not been looked up. */
export type Target = Endpoint & { reach: Reach; address: string | null }

export type Lookup = (host: string) => Promise<string[]>

export const lookUpAll: Lookup = async (host) => (await lookUpName(host, { all: true })).map(({ address }) => address)

/** The only ways by which an approved connection may be made. */
export type Route = { addresses: string[] } | { upstream: Upstream }

export class Denial extends Refusal {}

type Needs = {
  authorize: (target: Target) => Promise<boolean>
  lookup: Lookup
  findUpstream: () => Upstream | null
}

/** Asks for consent to reach an endpoint. Throws a Denial without it. */
export async function findRoute(endpoint: Endpoint, { authorize, lookup, findUpstream }: Needs): Promise<Route> {
  const { host } = endpoint
  const ask = async (reach: Reach, address: string | null) => {
    if (await authorize({ ...endpoint, reach, address })) return
    const kind = reach === 'public' ? '' : `, which is the ${reach} address ${address}`
    throw new Denial(`Warrant did not allow the connection to ${authorityOf(endpoint)}${kind}.`)
  }
  const routeTo = (reach: Reach, addresses: string[]): Route => {
    // To an upstream proxy, loopback and link-local would mean another machine than the one approved.
    const upstream = reach === 'public' || reach === 'private' ? findUpstream() : null
    return upstream ? { upstream } : { addresses }
  }

  if (host === 'localhost' || host.endsWith('.localhost')) {
    await ask('loopback', '127.0.0.1')
    return { addresses: ['127.0.0.1', '::1'] }
  }
  const reachFromHere = reachOnThisMachine()
  if (isIP(host)) {
    await ask(reachFromHere(host), host)
    return routeTo(reachFromHere(host), [host])
  }

  // A look-up can carry data out in the name, so it waits for consent too.
  await ask('public', null)
  let addresses: string[] = []
  let failure = 'no address'
  try {
    addresses = (await lookup(host)).map(canonicalAddress)
  } catch (error) {
    failure = codeOf(error) ?? messageOf(error)
  }
  const open = addresses.filter((address) => reachFromHere(address) === 'public')
  if (open.length > 0) return routeTo('public', open)
  const address = addresses.find((each) => isIPv4(each)) ?? addresses[0]
  if (address !== undefined) {
    await ask(reachFromHere(address), address)
    return routeTo(reachFromHere(address), [address])
  }
  const upstream = findUpstream()
  if (!upstream) throw new Refusal(`the name could not be looked up (${failure})`)
  return { upstream }
}

/** A service that listens on every interface answers at this machine's other addresses too. */
function reachOnThisMachine(): (address: string) => Reach {
  const own = Object.values(networkInterfaces())
    .flatMap((entries) => entries ?? [])
    .map((entry) => canonicalAddress(entry.address))
  return (address) => (own.includes(address) ? 'loopback' : reachOf(address))
}
