import { connect } from 'node:net'
import { Refusal } from '../../../shared/errors.ts'
import { listeners } from '../../system/platform/macos.ts'
import { listing } from '../../system/subprocess/run.ts'
import { relay } from '../relay.ts'

/** Known beforehand, so that a command is also kept from the proxies of threads that start after it. */
export const PROXY_PORTS = Array.from({ length: 128 }, (_, index) => 47_360 + index)

/** Offers a proxy's socket as a port on this machine's loopback. */
export async function bridgeTo(path: string, until: AbortSignal): Promise<number> {
  const port = await relay(PROXY_PORTS, () => connect({ path, allowHalfOpen: true }), until)
  if (port) return port
  throw new Refusal(
    `Ports ${PROXY_PORTS[0]} to ${PROXY_PORTS.at(-1)} are all in use, and the sandbox needs one of them.`,
  )
}

const NETSTAT_LISTENER = /^tcp\S* +\d+ +\d+ +\S+\.(\d+) +\S+ +LISTEN/gm

/** The ports that a thread's next command must not reach: all that listen now, and all proxies, but for its own. */
export async function closedPorts(
  netstat: string,
  proxyPort: number | null,
  ownProcesses: () => Promise<number[]>,
): Promise<number[]> {
  // Only netstat sees other users' ports, and only lsof tells whose a port is. In this order, a server of the
  // thread's that starts meanwhile is not taken for a stranger.
  const everyones = [...(await listing(netstat, '-an', '-p', 'tcp')).matchAll(NETSTAT_LISTENER)]
  const users = await listeners()
  const own = new Set(await ownProcesses())
  const closed = new Set([
    ...PROXY_PORTS,
    ...users.filter(({ pid }) => !own.has(pid)).map(({ port }) => port),
    ...everyones.map(([, port]) => Number(port)).filter((port) => !users.some((socket) => socket.port === port)),
  ])
  return [...closed].filter((port) => port !== proxyPort).toSorted((a, b) => a - b)
}
