import { once } from 'node:events'
import { createServer, type Server, type Socket } from 'node:net'
import { pipeline, type Duplex } from 'node:stream'

const listen = (server: Server, port: number) => once(server.listen(port, '127.0.0.1'), 'listening')

/**
 * Lets this machine's browser reach a port in a sandbox until `gone`. Returns the port to use, which is the same
 * number where that is free, since dev servers put their own address into pages.
 */
export async function forwardPort(port: number, connect: (port: number) => Duplex, gone: AbortSignal): Promise<number> {
  const sockets = new Set<Socket>()
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)))
    try {
      pipeline(socket, connect(port), socket, () => {})
    } catch {
      socket.destroy()
    }
  })
  await listen(server, port).catch(() => listen(server, 0))
  const close = (): void => {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
  if (gone.aborted) close()
  gone.addEventListener('abort', close)
  const address = server.address()
  return typeof address === 'object' && address ? address.port : port
}
