import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { KnownSecrets } from './known.ts'
import { PLACEHOLDER } from './placeholders.ts'

function knowing(values, key = 'a key') {
  const known = new KnownSecrets(() => Buffer.from(key))
  for (const value of values) known.add({ in: 'source', name: 'API_KEY', value, quote: '', file: '.env' })
  return known
}
const untagged = (text) => text.replaceAll(/_[a-f\d]{8}/g, '')
const LONG = 'dummy0123456789abcdefghijklmnopqrstuvwxyz'

test('a placeholder names the variable, and depends on the key of the home', () => {
  const [one, again, other] = ['a', 'a', 'b'].map((key) => knowing([LONG], key).hide(LONG))
  expect(one).toMatch(/^hidden_API_KEY_[a-f\d]{8}$/)
  expect([again === one, other === one]).toEqual([true, false])
})

test('a value is hidden when it is escaped, encoded, coloured or cut', () => {
  const value = 'dummy "päss"/42+'
  const shown = (text) => untagged(knowing([value, LONG]).hide(text))
  expect(shown(JSON.stringify({ value }))).toBe('{"value":"hidden_API_KEY_JSON"}')
  expect(shown(`?a=${encodeURIComponent(value)}&${new URLSearchParams({ b: value })}`)).toBe(
    '?a=hidden_API_KEY_URL&b=hidden_API_KEY_URL',
  )
  for (const user of ['a', 'ab', 'abc'])
    expect(shown(btoa(`${user}:${LONG}`))).toMatch(/^\w{3,6}hidden_API_KEY_BASE64.{0,4}$/)
  expect(shown(`K=${LONG.replace('0123', '\x1b[01;31m\x1b[K0123\x1b[m')}\n`)).toBe(
    'K=hidden_API_KEY\x1b[01;31m\x1b[K\x1b[m\n',
  )
  expect(shown(`'${LONG.slice(0, 17)}...${LONG.slice(8, 30)}'`)).toBe("'hidden_API_KEY_PART...hidden_API_KEY_PART'")
  expect(shown(Buffer.from(`K=${LONG}`, 'utf16le').toString())).toBe('K\0=\0hidden_API_KEY\0')
  expect(shown(Buffer.from(value, 'utf16le').toString())).toBe('hidden_API_KEY_GARBLED\0')
  expect(shown(`${LONG.slice(0, 20)}X`)).toBe(`${LONG.slice(0, 20)}X`)
})

test.each([
  ['export -p', String.raw`du'm\$y.&<1`],
  ['set -x', String.raw`du'\''m$y.&<1`],
  ['printf %q', String.raw`du\'m\$y.\&\<1`],
  ['Python', String.raw`du\'m$y.&<1`],
  ['Docker Compose', "du'm$$y.&<1"],
  ['a pattern', String.raw`du'm\$y\.&<1`],
  ['a shell that takes $y for a variable', "du'm.&<1"],
  ['XML', "du'm$y.&amp;&lt;1"],
])('a value is hidden as %s spells it', (_who, text) =>
  expect(untagged(knowing(["du'm$y.&<1"]).hide(text))).toMatch(/^hidden_API_KEY_[A-Z]+$/),
)

test.each([
  [
    '00000000: 4b3d 6475 6d6d 792d 7661 6c75 652d 3432  K=dummy-value-42\n00000010: 3432 2d61 0d0a                           42-a..\n',
    '00000000: 4b3d **** **** **** **** **** **** ****  K=**************\n00000010: **** **** 0d0a                           ****..\n',
  ],
  [
    '00000010  34 32 2d 61 0d 0a 41 3d  31 0a                    |42-a..A=1.|\r\n',
    '00000010  ** ** ** ** 0d 0a 41 3d  31 0a                    |****..A=1.|\r\n',
  ],
  ['0000020   4   2   -   a  \\r  \\n\n0000026\n', '0000020  **  **  **  **  \\r  \\n\n0000026\n'],
])('a value is starred out of a dump, however that is split', (dump, starred) => {
  const known = knowing(['dummy-value-4242-a'])
  for (let at = 0; at < dump.length; at++) {
    const { shown, rest } = known.hideStart(dump.slice(0, at), true)
    expect(untagged(shown + known.hide(rest + dump.slice(at))).replaceAll('  (* is from hidden_API_KEY)', '')).toBe(
      starred,
    )
  }
})

test('however text is split, it is hidden the same, and the placeholders give it back', () => {
  const word = (minLength, maxLength) => fc.string({ unit: fc.constantFrom('a', 'b', '1', '-'), minLength, maxLength })
  const cases = fc.array(word(6, 15), { minLength: 1, maxLength: 4 }).chain((values) => {
    const piece = fc.oneof(word(0, 8), fc.constantFrom(...values, '\n'))
    return fc.tuple(fc.constant(values), fc.array(piece, { maxLength: 12 }), fc.integer({ min: 1, max: 9 }))
  })
  const property = fc.property(cases, ([values, pieces, size]) => {
    const known = knowing(values)
    const text = pieces.join('')
    const whole = known.hide(text)
    for (const value of values) expect(whole.replaceAll(PLACEHOLDER, ' ')).not.toContain(value)
    expect(whole.replaceAll(PLACEHOLDER, (placeholder) => known.spellingOf(placeholder).text)).toBe(text)

    let [streamed, rest] = ['', '']
    for (let at = 0; at < text.length; at += size) {
      const hidden = known.hideStart(rest + text.slice(at, at + size), true)
      streamed += hidden.shown
      rest = hidden.rest
    }
    expect(streamed + known.hide(rest)).toBe(whole)
  })
  return fc.assert(property, { seed: 1, numRuns: Number(process.env.WARRANT_SEEDS ?? 300) })
})

test('hiding twice changes nothing, even where a value is part of its placeholder', () => {
  const { hide } = knowing(['API_KEY'])
  expect(untagged(hide(hide('a API_KEY, API_KEY')))).toBe('a hidden_API_KEY, hidden_API_KEY')
})

test('the start of a value is not held back behind a flood of unseen characters', () => {
  expect(knowing([LONG]).hideStart(`dummy${'\0'.repeat(100_000)}`, true).rest).toBe('')
})

test('a value that spells one of the words of the protocol does not damage an item', () => {
  const item = { type: 'agent_message', text: 'agent_message' }
  expect(knowing(['agent_message']).hideIn(item)).toEqual({ ...item, text: expect.stringMatching(/^hidden_/) })
})
