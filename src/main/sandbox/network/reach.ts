import ipaddr from 'ipaddr.js'
import type { Reach } from '../../../shared/access.ts'

const globalUnicast = ipaddr.IPv6.parseCIDR('2000::/3')
const nat64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96')

/** Only global unicast is public. What is special in any other way, or is no address at all, counts as private. */
export function reachOf(address: string): Reach {
  if (!ipaddr.isValid(address)) return 'private'
  const parsed = ipaddr.parse(address)
  const ip = parsed instanceof ipaddr.IPv6 ? (embeddedIn(parsed) ?? parsed) : parsed
  switch (ip.range()) {
    // A connection to 0.0.0.0 or :: arrives at this machine.
    case 'unspecified':
    case 'loopback':
      return 'loopback'
    case 'linkLocal':
      return 'link-local'
    case 'unicast':
      return ip instanceof ipaddr.IPv6 && !ip.match(globalUnicast) ? 'private' : 'public'
    default:
      return 'private'
  }
}

/** The IPv4 address at which a mapped, NAT64 or 6to4 address ends up. */
function embeddedIn(ip: ipaddr.IPv6): ipaddr.IPv4 | null {
  const bytes = ip.toByteArray()
  if (ip.isIPv4MappedAddress() || ip.match(nat64)) return new ipaddr.IPv4(bytes.slice(12))
  return ip.range() === '6to4' ? new ipaddr.IPv4(bytes.slice(2, 6)) : null
}
