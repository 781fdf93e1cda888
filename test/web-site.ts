import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { onTestFinished } from 'vitest'

type Page = (response: ServerResponse, request: IncomingMessage) => unknown

export const page =
  (type: string, body: string | Uint8Array, headers = {}): Page =>
  (response) =>
    response.writeHead(200, { 'content-type': type, ...headers }).end(body)

export const redirect =
  (location: string): Page =>
  (response) =>
    response.writeHead(302, { location, 'set-cookie': 'session=1' }).end()

/** A site on loopback, with a page for each path. It also answers as a plain HTTP proxy would. */
export async function startSite(pages: Record<string, Page>) {
  const requests: IncomingMessage[] = []
  const server = createServer((request, response) => {
    requests.push(request)
    const answer = pages[new URL(request.url ?? '', 'http://site').pathname]
    if (answer) answer(response, request)
    else response.writeHead(404).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address()
  return { url: `http://127.0.0.1:${port}`, port, requests }
}
