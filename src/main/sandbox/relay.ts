import { addAbortListener, once } from 'node:events'
import { createServer, type Socket } from 'node:net'
import { pipeline, type Duplex } from 'node:stream'
import { codeOf } from '../../shared/errors.ts'
import { attempt } from '../system/attempt.ts'

/** Passes on each connection to the first free one of these ports of this machine's loopback. Null if none is free. */
export async function relay(ports: number[], connect: () => Duplex, until: AbortSignal): Promise<number | null> {
  const clients = new Set<Socket>()
  const server = createServer({ allowHalfOpen: true }, (client) => {
    clients.add(client.once('close', () => clients.delete(client)))
    if (!attempt(() => pipeline(client, connect(), client, () => {}))) client.destroy()
  })
  for (const port of ports) {
    await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
      if (codeOf(error) !== 'EADDRINUSE' && codeOf(error) !== 'EACCES') throw error
    })
    const address = server.address()
    if (!address || typeof address === 'string') continue
    addAbortListener(until, () => {
      server.close()
      for (const client of clients) client.destroy()
    })
    return address.port
  }
  return null
}

/**
 * Lets this machine's browser reach a port in a sandbox until `gone`. Returns the port to use, which is the same
 * number where that is free, since dev servers put their own address into pages.
 */
export const forwardPort = async (port: number, connect: (port: number) => Duplex, gone: AbortSignal) =>
  (await relay([port, 0], () => connect(port), gone)) ?? port
