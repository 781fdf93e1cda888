import { EventEmitter, once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test } from 'vitest'
import { WebSocket } from 'ws'
import { startServer } from '../src/main/cli/server.ts'
import { serveBridge } from '../src/main/desktop/bridge.ts'
import { SOCKET_UNAUTHORIZED } from '../src/shared/transport.ts'
import { startApp } from './app.ts'
import { scratch } from './scratch.ts'

describe('warrant serve', () => {
  async function serve() {
    const files = scratch()
    files.write('site/index.html', 'PAGE')
    files.write('site-private/note', 'PRIVATE')
    const server = await startServer((await startApp(files)).engine, files.at('site'), 0)
    onTestFinished(() => server.close())
    const { origin, port, hash } = new URL(server.url)
    const token = hash.replace('#token=', '')
    const connect = (query = `token=${token}`, headers = { origin }) =>
      new WebSocket(`ws://127.0.0.1:${port}/socket?${query}`, { headers })
    async function get(path, headers = {}) {
      const [response] = await once(request({ host: '127.0.0.1', port, path, headers }).end(), 'response')
      return `${response.statusCode} ${await text(response)}`
    }
    return { files, port, origin, token, connect, get }
  }

  test('answers its own page, and names what is wrong with a malformed message', async () => {
    const socket = (await serve()).connect()
    await once(socket, 'open')
    const exchange = async (message) => {
      socket.send(message)
      return JSON.parse((await once(socket, 'message'))[0])
    }
    expect(await exchange('{')).toEqual({ id: null, reply: { ok: false, error: expect.stringContaining('not JSON') } })
    expect((await exchange('{"method":"folder/list"}')).reply.error).toMatch(/Malformed message: id/)
    expect(await exchange('{"id":1,"method":"folder/list","params":{"path":null}}')).toMatchObject({
      id: 1,
      reply: { value: { folders: [{ name: 'code' }] } },
    })
  })

  test('refuses a missing or wrong token, and does nothing that was sent with it', async () => {
    const { files, connect, token } = await serve()
    for (const query of ['', 'token=', `token=${token.slice(1)}`, `token=${'é'.repeat(token.length)}`]) {
      const socket = connect(query)
      socket.on('open', () => socket.send('{"id":1,"method":"folder/pick","params":{"path":"~/made","create":true}}'))
      expect((await once(socket, 'close'))[0]).toBe(SOCKET_UNAUTHORIZED)
    }
    expect(files.exists('~/made')).toBe(false)
  })

  test('refuses a foreign Origin or Host, even with the token', async () => {
    const { connect, get, port, origin } = await serve()
    const rebound = `evil.example:${port}`
    for (const headers of [
      {},
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1' },
      { origin, host: rebound },
      { origin: `http://${rebound}`, host: rebound },
    ]) {
      await expect(once(connect(undefined, headers), 'open')).rejects.toThrow('403')
    }
    expect([await get('/', { host: rebound }), await get('/', { origin: 'http://evil.example' })]).toEqual([
      expect.stringMatching(/^403/),
      expect.stringMatching(/^403/),
    ])
    expect(await get('/', { range: 'bytes=3-1' })).toBe('200 PAGE')
    expect(await get('/', { host: 'localhost:9000' })).toBe('200 PAGE')
  })

  test('serves no path outside its files', async () => {
    const { files, get } = await serve()
    for (const path of [
      '/../README.md',
      '/%2e%2e/README.md',
      '/..%2fsite-private/note',
      '/..\\README.md',
      `/${files.at('README.md')}`,
      '/%',
      '/%00',
    ]) {
      expect(await get(path)).toMatch(/^404/)
    }
  })
})

describe("the desktop's bridge", () => {
  const PAGE = 'file:///app/index.html'

  async function bridge() {
    const files = scratch()
    const opened = []
    const desktop = { chooseFolder: async () => files.project, openLink: async (url) => void opened.push(url) }
    const { engine } = await startApp(files, { host: { desktop } })
    const contents = Object.assign(new EventEmitter(), { mainFrame: { url: PAGE } })
    let handler
    serveBridge({ handle: (_channel, given) => (handler = given) }, contents, PAGE, engine)
    const call = async (method, params, from = {}) =>
      handler({ sender: contents, senderFrame: contents.mainFrame, ...from }, method, params)
    return { files, contents, opened, call }
  }

  test('refuses another window, a subframe and another page', async () => {
    const { contents, call } = await bridge()
    const choose = (from) => call('folder/choose', { create: false }, from)
    const refused = { ok: false, error: expect.stringContaining('own window') }
    expect((await choose()).ok).toBe(true)
    for (const from of [{ sender: {} }, { senderFrame: { url: PAGE } }, { senderFrame: null }])
      expect(await choose(from)).toEqual(refused)
    contents.mainFrame.url = 'file:///elsewhere/index.html'
    expect(await choose()).toEqual(refused)
  })

  test('refuses unknown methods, bad parameters, and folders that its own dialog did not choose', async () => {
    const { call } = await bridge()
    for (const [method, params, cause] of [
      ['constructor', {}, /Unknown method: constructor/],
      [{}, {}, /Unknown method/],
      ['turn/start', undefined, /Bad parameters for turn\/start/],
      ['turn/start', { threadId: '../x', text: 5 }, /threadId: not an id; text/],
      ['folder/choose', { create: false, path: '/' }, /path/],
      ['folder/pick', { path: '/etc', create: false }, /own dialog/],
      ['folder/list', { path: '/etc' }, /own dialog/],
      ['project/open', { choiceId: 'guessed', useRepositoryRoot: false, mode: 'auto' }, /not chosen/],
    ])
      expect(await call(method, params)).toEqual({ ok: false, error: expect.stringMatching(cause) })
  })

  test('opens only http and https links', async () => {
    const { opened, call } = await bridge()
    for (const url of ['file:///etc/passwd', 'javascript:1', 'smb://host/x', 'https://example.invalid/'])
      await call('link/open', { url })
    expect(opened).toEqual(['https://example.invalid/'])
  })
})
