import { brotliCompressSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { page, redirect, startSite } from '../../../test/web-site.ts'
import { fetchPage, webAddress } from './page.ts'

const get = async (url, options = {}) =>
  fetchPage(webAddress(url), {
    authorize: async () => {},
    environment: {},
    signal: new AbortController().signal,
    onReached() {},
    lookup: async () => [],
    ...options,
  })

test('text is decoded by its byte-order mark, its header or its meta tag, and is otherwise left as it is', async () => {
  const { url } = await startSite({
    '/meta': page('text/html', Buffer.from('<meta charset=latin1><title>caf\xe9</title><b>\x80</b>', 'latin1')),
    '/header': page('text/plain; charset="Shift_JIS"', Buffer.from([0x93, 0xfa, 0x96, 0x7b])),
    '/mark': page('text/plain; charset=latin1', Buffer.from('\ufeffé', 'utf16le')),
    '/json': page('application/ld+json', gzipSync('{"a": "<meta charset=latin1>é"}'), { 'content-encoding': 'gzip' }),
    '/br': page('text/markdown', brotliCompressSync('# a_b'), { 'content-encoding': 'br' }),
  })
  const pages = await Promise.all(['meta', 'header', 'mark', 'json', 'br'].map((name) => get(`${url}/${name}`)))
  expect(pages.map(({ text }) => text)).toEqual(['**€**', '日本', 'é', '{"a": "<meta charset=latin1>é"}', '# a_b'])
  expect(pages[0].title).toBe('café')
})

test('what is too large, too slow, not text or not on the web is refused with its cause', async () => {
  const { url } = await startSite({
    '/packed': page('text/plain', gzipSync(Buffer.alloc(6_000_000)), { 'content-encoding': 'gzip' }),
    '/broken': page('text/plain', 'not gzip', { 'content-encoding': 'gzip' }),
    '/pdf': page('application/pdf', '%PDF'),
    '/loop': redirect('/loop'),
    '/file': redirect('file:///notes.txt'),
    '/slow': (response) => response.writeHead(200, { 'content-type': 'text/plain' }).write('and'),
    '/silent': () => {},
    '/cut': (response) =>
      response
        .writeHead(200, { 'content-type': 'text/plain', 'content-length': 99 })
        .write('a', () => response.destroy()),
  })
  for (const [address, cause, options] of [
    [`${url}/packed`, /larger than 5 MB/],
    [`${url}/broken`, /incorrect header/],
    [`${url}/pdf`, /application\/pdf, and only HTML and text/],
    [`${url}/loop`, /redirects more than 10 times/],
    [`${url}/file`, /redirects to an address that does not start with http/],
    [`${url}/gone`, /answered 404/],
    [`${url}/cut`, /Could not read/],
    [`${url}/slow`, /took over 0.05 s/, { patienceMs: 50 }],
    [`${url}/silent`, /took over 0.05 s/, { patienceMs: 50 }],
    [url.replace('//', '//me:secret@'), /user name or password/],
    ['http://nowhere.test/', /nowhere\.test.*could not be looked up/],
  ])
    await expect(get(address, options)).rejects.toThrow(cause)
})

test('a name is looked up once, after consent, and the request goes to the address that was approved', async () => {
  const site = await startSite({ '/a': redirect('/b'), '/b': page('text/plain', 'Here.') })
  const steps = []
  const options = {
    authorize: async ({ reach, address }) => void steps.push(`ask ${reach} ${address}`),
    lookup: async (host) => (steps.push(`look up ${host}`), ['127.0.0.1']),
  }
  const origin = `http://docs.test:${site.port}`
  expect(await get(`${origin}/a#part`, options)).toEqual({ url: `${origin}/b`, title: '', text: 'Here.' })
  expect(steps.splice(0)).toEqual(['ask public null', 'look up docs.test', 'ask loopback 127.0.0.1'])
  expect(site.requests[1].headers).toMatchObject({ host: `docs.test:${site.port}` })
  expect(site.requests[1].headers).not.toHaveProperty('cookie')

  const authorize = () => Promise.reject(new Error('No.'))
  await expect(get(`${origin}/a`, { ...options, authorize })).rejects.toThrow('No.')
  expect([steps, site.requests.length]).toEqual([[], 2])
})

test('a site is one host over HTTP and HTTPS', async () => {
  const proxy = await startSite({ '/': redirect('https://docs.test/') })
  const asked = []
  const options = { environment: { ALL_PROXY: proxy.url }, authorize: async (_target, url) => void asked.push(url) }
  // This proxy opens no tunnel.
  await expect(get('http://docs.test/', options)).rejects.toThrow('Could not read https://docs.test/')
  expect(asked).toEqual(['http://docs.test/'])
})

test("the user's proxy carries the request", async () => {
  const proxy = await startSite({ '/a': page('text/plain', 'Relayed.') })
  const environment = { HTTP_PROXY: proxy.url.replace('//', '//me:secret@') }
  expect((await get('http://docs.test/a?b', { environment })).text).toBe('Relayed.')
  expect(proxy.requests).toMatchObject([
    { url: 'http://docs.test/a?b', headers: { 'proxy-authorization': `Basic ${btoa('me:secret')}` } },
  ])
})

test('a look-up that hangs ends with Stop, or when the time is up', async () => {
  const stop = new AbortController()
  const never = new Promise(() => {})
  const stopped = get('http://site.test', { signal: stop.signal, lookup: () => (stop.abort(new Error('Stop')), never) })
  await expect(stopped).rejects.toThrow('Stop')
  await expect(get('http://site.test', { lookup: () => never, patienceMs: 10 })).rejects.toThrow(/looked up.*took over/)
})
