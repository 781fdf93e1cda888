import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { reachOf } from './reach.ts'

test.each([
  ['public', '8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 64:ff9b::808:808'],
  ['loopback', '127.0.0.1 127.9.9.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::'],
  ['link-local', '169.254.0.1 fe80::1 fe80::1%eth0 ::ffff:a9fe:1'],
  ['private', '10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 nonsense'],
  ['private', 'fd00::1 fec0::1 ff02::1 2001::1 2001:db8::1 64:ff9b:1::1 ::7f00:1 4000::1'],
])('these are %s: %s', (reach, addresses) => {
  for (const address of addresses.split(' ')) expect(reachOf(address), address).toBe(reach)
})

test('an IPv4 address has the reach of its range in every IPv6 form', async () => {
  const byte = fc.nat(255)
  const first = fc.oneof(byte, fc.constantFrom(0, 10, 100, 127, 169, 172, 192))
  const second = fc.oneof(byte, fc.constantFrom(15, 16, 31, 32, 63, 64, 127, 128, 168, 254))
  const property = fc.property(first, second, byte, byte, (a, b, c, d) => {
    const address = `${a}.${b}.${c}.${d}`
    const reach = reachOf(address)
    expect(reach === 'loopback').toBe(a === 0 || a === 127)
    expect(reach === 'link-local').toBe(a === 169 && b === 254)
    const inside = a === 10 || (a === 172 && b >> 4 === 1) || (a === 192 && b === 168) || (a === 100 && b >> 6 === 1)
    if (inside || a >= 224) expect(reach).toBe('private')
    const hex = `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`
    for (const form of [`::ffff:${address}`, `::ffff:${hex}`, `64:ff9b::${hex}`, `2002:${hex}::1`]) {
      expect(reachOf(form)).toBe(reach)
    }
  })
  await fc.assert(property, { seed: 20_260_114, numRuns: 3000 })
})
