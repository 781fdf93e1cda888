import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { page, startSite } from '../../../test/web-site.ts'
import { MAX_MESSAGE } from './faults.ts'
import { fetchIn } from './fetching.ts'

test('an answer that does not end is refused at the limit', async () => {
  const server = createServer((_request, response) => void response.write(Buffer.alloc(MAX_MESSAGE + 1)))
  onTestFinished(() => server.close().closeAllConnections())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const answer = await fetchIn({})(`http://127.0.0.1:${server.address().port}`)
  await expect(answer.json()).rejects.toThrow('more than 40 MB')
})

test('the user’s proxy carries a request, except to loopback', async () => {
  const proxy = await startSite({ '/mcp': page('text/plain', 'Relayed.') })
  const local = await startSite({ '/mcp': page('text/plain', 'Direct.') })
  const fetch = fetchIn({ HTTP_PROXY: proxy.url })
  expect(await (await fetch('http://docs.test/mcp')).text()).toBe('Relayed.')
  expect(await (await fetch(`${local.url}/mcp`)).text()).toBe('Direct.')
})

test('an HTTPS address goes through HTTP_PROXY, unless HTTPS_PROXY names another proxy', async () => {
  const tunnels: string[] = []
  async function startProxy(name: string): Promise<string> {
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(`${name} ${url}`)
      socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    })
    onTestFinished(() => proxy.close().closeAllConnections())
    await once(proxy.listen(0, '127.0.0.1'), 'listening')
    return `http://127.0.0.1:${proxy.address().port}`
  }
  const [HTTP_PROXY, HTTPS_PROXY] = await Promise.all([startProxy('plain'), startProxy('secure')])
  await expect(fetchIn({ HTTP_PROXY })('https://docs.test/mcp')).rejects.toThrow('fetch failed')
  await expect(fetchIn({ HTTP_PROXY, HTTPS_PROXY })('https://docs.test/mcp')).rejects.toThrow('fetch failed')
  expect(tunnels).toEqual(['plain docs.test:443', 'secure docs.test:443'])
})
