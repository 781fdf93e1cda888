import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { Agent, createServer, request } from 'node:http'
import { connect, createServer as createTcpServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startProxy } from './proxy.ts'

const basic = (credentials) => `Basic ${Buffer.from(credentials).toString('base64')}`
const unknownName = () => Promise.reject(Object.assign(new Error('no such name'), { code: 'ENOTFOUND' }))

async function listen(server) {
  server.on('connection', (socket) => socket.on('error', () => {}))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return server.address().port
}

const startEcho = () => listen(createTcpServer((socket) => socket.pipe(socket)))
const mirror = () =>
  createServer(async (incoming, response) => {
    const body = await text(incoming)
    response.setHeader('set-cookie', ['a=1', 'b=2'])
    response.end(JSON.stringify({ url: incoming.url, headers: incoming.headers, body }))
  })

async function start({ decide = () => true, resolve = async () => ['127.0.0.1'], environment = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'warrant-'))
  const socketPath = join(folder, 'proxy')
  const authorize = vi.fn(async (target) => decide(target))
  const lookup = vi.fn(resolve)
  const proxy = await startProxy({ socketPath, environment, authorize, lookup })
  const agent = new Agent({ keepAlive: true, maxSockets: 1 })
  onTestFinished(async () => {
    await proxy.close()
    rmSync(folder, { recursive: true })
  })
  return {
    proxy,
    authorize,
    lookup,
    socketPath,
    send: async (path, { body, ...options } = {}) => {
      const outgoing = request({ socketPath, path, agent, ...options }).end(body)
      const [answer] = await once(outgoing, 'response')
      const { statusCode: status, headers } = answer
      return { status, headers, reused: outgoing.reusedSocket, body: await text(answer) }
    },
    tunnel: async (path) => {
      const [answer, socket, head] = await once(request({ socketPath, method: 'CONNECT', path }).end(), 'connect')
      socket.unshift(head)
      return { status: answer.statusCode, socket }
    },
  }
}

async function echoed(socket, message) {
  socket.write(message)
  return String((await once(socket, 'data'))[0])
}

test('a plain request arrives whole, under the judged host and without the command id', async () => {
  const port = await listen(mirror())
  const { send, authorize } = await start()
  const headers = { 'proxy-authorization': basic('command-7:x'), host: 'other.test', connection: 'x-hop', 'x-hop': '1' }
  const body = 'x'.repeat(1_000_000)
  const answer = await send(`http://0x7f.1:${port}/a/../b?c`, { method: 'POST', headers, body })
  expect(JSON.parse(answer.body)).toEqual({
    url: '/a/../b?c',
    headers: { host: `127.0.0.1:${port}`, connection: 'close', 'content-length': '1000000' },
    body,
  })
  expect(answer.headers['set-cookie']).toEqual(['a=1', 'b=2'])
  expect(authorize.mock.calls).toEqual([
    [{ host: '127.0.0.1', port, reach: 'loopback', address: '127.0.0.1' }, 'command-7'],
  ])
})

test('a body stays a body when the client calls its framing hop-by-hop', async () => {
  const port = await listen(mirror())
  const { send } = await start()
  const headers = { connection: 'transfer-encoding', 'transfer-encoding': 'chunked' }
  const answer = await send(`http://localhost:${port}/`, { headers, body: 'GET / HTTP/1.1' })
  expect(JSON.parse(answer.body).body).toBe('GET / HTTP/1.1')
})

test('each request on a kept-alive connection is judged', async () => {
  const port = await listen(mirror())
  const { send, lookup } = await start({ decide: ({ host }) => host === 'localhost' })
  expect(await send(`http://localhost:${port}/`)).toMatchObject({ status: 200 })
  expect(await send(`http://no.test:${port}/`)).toMatchObject({
    status: 403,
    reused: true,
    body: `Warrant did not allow the connection to no.test:${port}.\n`,
  })
  expect(await send(`http://localhost:${port}/`)).toMatchObject({ status: 200, reused: true })
  expect(lookup).not.toHaveBeenCalled()
})

test('a tunnel waits for consent before its one look-up, then asks about the real address', async () => {
  const port = await startEcho()
  const consent = Promise.withResolvers()
  const { tunnel, authorize, lookup } = await start({ decide: () => consent.promise })
  const opening = tunnel(`App.test.:${port}`)
  await vi.waitFor(() => expect(authorize).toHaveBeenCalled(), 30_000)
  expect(lookup).not.toHaveBeenCalled()
  consent.resolve(true)
  expect(await echoed((await opening).socket, 'hello')).toBe('hello')
  expect(lookup.mock.calls).toEqual([['app.test']])
  expect(authorize.mock.calls).toEqual([
    [{ host: 'app.test', port, reach: 'public', address: null }, null],
    [{ host: 'app.test', port, reach: 'loopback', address: '127.0.0.1' }, null],
  ])
})

test('consent for a public name does not reach loopback', async () => {
  const connected = vi.fn()
  const port = await listen(createTcpServer(connected))
  const { tunnel } = await start({ decide: ({ reach }) => reach === 'public' })
  const { status, socket } = await tunnel(`app.test:${port}`)
  expect(status).toBe(403)
  expect(await text(socket)).toContain('the loopback address 127.0.0.1')
  expect(connected).not.toHaveBeenCalled()
})

test('bytes sent early, and the answer after a half-close, pass through a tunnel', async () => {
  const port = await startEcho()
  const { socketPath } = await start()
  const socket = connect(socketPath).end(`CONNECT localhost:${port} HTTP/1.1\r\n\r\nearly`)
  expect(await text(socket)).toBe('HTTP/1.1 200 Connection Established\r\n\r\nearly')
})

test('revoking cuts the tunnels and downloads of that host, and no others', async () => {
  const port = await startEcho()
  const endless = await listen(createServer((_, response) => response.write('start')))
  const { proxy, tunnel, socketPath } = await start()
  const [revoked, kept] = await Promise.all([tunnel(`a.test:${port}`), tunnel(`b.test:${port}`)])
  const [download] = await once(request({ socketPath, path: `http://a.test:${endless}/` }).end(), 'response')
  proxy.disconnect(({ host, reach }) => host === 'a.test' && reach === 'public')
  await expect(text(download)).rejects.toThrow('aborted')
  expect(await text(revoked.socket)).toBe('')
  expect(await echoed(kept.socket, 'alive')).toBe('alive')
})

test('closing ends a connection that still waits for consent', async () => {
  const { proxy, tunnel, authorize } = await start({ decide: () => new Promise(() => {}) })
  const ended = expect(tunnel('a.test:443')).rejects.toThrow('socket hang up')
  await vi.waitFor(() => expect(authorize).toHaveBeenCalled(), 30_000)
  await proxy.close()
  await ended
})

test('a failure is a 502 that names its cause', async () => {
  const { send } = await start({ resolve: unknownName })
  const failure = (cause) => ({ status: 502, body: expect.stringContaining(cause) })
  const answering = (reply) => listen(createTcpServer((socket) => socket.once('data', () => socket.end(reply))))
  expect(await send('http://gone.test/')).toMatchObject(failure('ENOTFOUND'))
  expect(await send(`http://127.0.0.1:${await answering('')}/`)).toMatchObject(failure('hang up'))
  expect(await send(`http://127.0.0.1:${await answering('nonsense')}/`)).toMatchObject(failure('Parse Error'))
  expect(await send(`http://127.0.0.1:${await answering('HTTP/1.1 000 X\r\n\r\n')}/`)).toMatchObject(failure('status'))
})

test.each([
  'nonsense\r\n\r\n',
  'GET /relative HTTP/1.0\r\n\r\n',
  'GET ftp://a.test/ HTTP/1.0\r\n\r\n',
  'GET http://[/ HTTP/1.0\r\n\r\n',
  'CONNECT a.test HTTP/1.1\r\n\r\n',
  'CONNECT a.test:99999 HTTP/1.1\r\n\r\n',
])('%j gets a 400, and nobody is asked', async (message) => {
  const { socketPath, authorize } = await start({ decide: () => false })
  const socket = connect(socketPath)
  socket.write(message)
  expect(await text(socket)).toMatch(/^HTTP\/1.1 400 /)
  expect(authorize).not.toHaveBeenCalled()
})

test('a name that only the upstream proxy knows goes through it, with its credentials', async () => {
  const upstream = mirror().on('connect', ({ url, headers }, socket) => {
    socket.end(`HTTP/1.1 200 OK\r\n\r\n${url} ${headers['proxy-authorization']}`)
  })
  const url = `http://me:p%40ss@127.0.0.1:${await listen(upstream)}`
  const environment = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: 'direct.test' }
  const { send, tunnel } = await start({ resolve: unknownName, environment })
  expect(await text((await tunnel('inner.test:443')).socket)).toBe(`inner.test:443 ${basic('me:p@ss')}`)
  const answer = await send('http://inner.test/a', { headers: { 'proxy-authorization': basic('command-7:x') } })
  expect(JSON.parse(answer.body)).toMatchObject({
    url: 'http://inner.test/a',
    headers: { 'proxy-authorization': basic('me:p@ss') },
  })
  expect(await send('http://direct.test/')).toMatchObject({ status: 502 })
})

test('an upstream that refuses or is misnamed is reported without its password', async () => {
  const upstream = createServer().on('connect', (_, socket) => socket.end('HTTP/1.1 407 No\r\n\r\n'))
  const address = `me:secret@127.0.0.1:${await listen(upstream)}`
  const environment = { HTTPS_PROXY: address, HTTP_PROXY: `ftp://${address}` }
  const { send, tunnel } = await start({ resolve: unknownName, environment })
  expect(await text((await tunnel('a.test:443')).socket)).toBe(
    'Could not reach a.test:443: the upstream proxy answered 407, asking for valid credentials.\n',
  )
  expect((await send('http://a.test/')).body).toBe(
    'Could not reach a.test:80: HTTP_PROXY is not an http, https or socks URL.\n',
  )
})

test('a SOCKS upstream carries tunnels and plain requests', async () => {
  const names = []
  const site = mirror()
  const upstream = createTcpServer(async (socket) => {
    await once(socket, 'data')
    socket.write(Buffer.from([5, 0]))
    const [wish] = await once(socket, 'data')
    names.push(String(wish.subarray(5, -2)))
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]))
    if (wish.readUInt16BE(wish.length - 2) === 80) site.emit('connection', socket)
    else socket.pipe(socket)
  })
  const environment = { ALL_PROXY: `socks5h://127.0.0.1:${await listen(upstream)}` }
  const { send, tunnel } = await start({ resolve: unknownName, environment })
  expect(await echoed((await tunnel('a.test:443')).socket, 'hello')).toBe('hello')
  expect(JSON.parse((await send('http://b.test/c')).body).url).toBe('/c')
  expect(names).toEqual(['a.test', 'b.test'])
})
