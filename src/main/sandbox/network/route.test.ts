import { networkInterfaces } from 'node:os'
import { expect, test } from 'vitest'
import { readAuthority } from './endpoint.ts'
import { findRoute } from './route.ts'
import { upstreamFor } from './upstream.ts'

// Nothing here opens a socket.
async function route(host, addresses = [], upstream = null) {
  const asked = []
  const authorize = async ({ reach, address }) => asked.push([reach, address]) > 0
  const found = await findRoute(
    { host, port: 443 },
    { authorize, lookup: async () => addresses, findUpstream: () => upstream },
  )
  return { asked, ...found }
}

test.each([
  ['Example.TEST.:443', 'example.test'],
  ['bücher.test:443', 'xn--bcher-kva.test'],
  ['0x7f.1:443', '127.0.0.1'],
  ['2130706433:443', '127.0.0.1'],
  ['[::FFFF:127.0.0.1]:443', '127.0.0.1'],
  ['[0:0::1]:443', '::1'],
])('%s is the host %s', (authority, host) => expect(readAuthority(authority)).toEqual({ host, port: 443 }))

test.each(['a.test', 'a.test:0', 'a.test:65536', ':80', 'a@b.test:80', 'a.test/b:80', 'a..test:80', '*.test:80'])(
  '%s is no endpoint',
  (authority) => expect(readAuthority(authority)).toBeNull(),
)

test('consent for a public name covers only its public addresses', async () => {
  expect(await route('a.test', ['127.0.0.1', '8.8.8.8', '10.9.8.7'])).toEqual({
    asked: [['public', null]],
    addresses: ['8.8.8.8'],
  })
})

test('a name with only private addresses is asked about again, and pinned to the one shown', async () => {
  expect(await route('a.test', ['fd00::7', '::ffff:10.9.8.7', '10.9.8.6'])).toEqual({
    asked: [
      ['public', null],
      ['private', '10.9.8.7'],
    ],
    addresses: ['10.9.8.7'],
  })
})

test("each of this machine's own addresses counts as loopback", async () => {
  for (const { address } of Object.values(networkInterfaces()).flat()) {
    expect((await route('a.test', [address])).asked.at(-1)[0]).toBe('loopback')
  }
})

test('an upstream proxy carries public connections, and never loopback ones', async () => {
  const upstream = { host: 'proxy.test' }
  expect(await route('a.test', ['8.8.8.8'], upstream)).toMatchObject({ upstream })
  expect(await route('a.test', ['127.0.0.1'], upstream)).toMatchObject({ addresses: ['127.0.0.1'] })
})

test("the scheme's own variable comes before ALL_PROXY", () => {
  const environment = { https_proxy: 'me:p%40ss@secure.test:3128', ALL_PROXY: 'socks5h://all.test' }
  const endpoint = { host: 'a.test', port: 443 }
  expect(upstreamFor(endpoint, 'https', environment)).toEqual({
    protocol: 'http',
    host: 'secure.test',
    port: 3128,
    credentials: { user: 'me', password: 'p@ss' },
  })
  expect(upstreamFor(endpoint, 'http', environment)).toMatchObject({ protocol: 'socks5', port: 1080 })
})

test.each([
  ['*', 'a.test', true],
  ['b.test, A.test', 'www.a.test', true],
  ['.a.test', 'a.test', true],
  ['a.test:443', 'a.test', true],
  ['10.0.0.0/8', '10.9.8.7', true],
  ['10.0.0.0/8,[fd00::7]', 'fd00::7', true],
  ['a.test:80', 'a.test', false],
  ['a.test,', 'nota.test', false],
  ['8.7', '10.9.8.7', false],
])('NO_PROXY=%s exempts %s: %s', (NO_PROXY, host, exempt) => {
  expect(upstreamFor({ host, port: 443 }, 'https', { NO_PROXY, HTTPS_PROXY: 'proxy.test' }) === null).toBe(exempt)
})
