import fs from 'node:fs'
import { applyPatch } from 'diff'
import * as fc from 'fast-check'
import iconv from 'iconv-lite'
import { expect, test } from 'vitest'
import { carryOut, folderWith, update } from './folder.test.fixture.ts'

const encoded = (text, encoding = 'utf8') => iconv.encode(text, encoding).toString('latin1')
const le = (text) => encoded(`\ufeff${text}`, 'utf16le')
const be = (text) => encoded(`\ufeff${text}`, 'utf16be')

test.each([
  ['new lines end as those they replace', 'a\nb\r\nc\n', '-a\n-b\n+1\n+2\n+3', '1\n2\r\n3\r\nc\n'],
  ['an inserted line ends as the one it follows', 'a\r\nb\n', ' a\n+1\n b', 'a\r\n1\r\nb\n'],
  ['a new first line ends as the old one', 'a\r\nb\n', '+1\n a', '1\r\na\r\nb\n'],
  ['a replaced last line gains no newline', 'a\r\nb', '-b\n+1\n+2', 'a\r\n1\r\n2'],
  ['an appended line gains no newline', 'a\r\nb', ' b\n+c', 'a\r\nb\r\nc'],
  ['a removed last line leaves no newline', 'a\r\nb', '-b', 'a'],
  ['removing every line leaves the byte-order mark', '\xef\xbb\xbfb\n', '-b', '\xef\xbb\xbf'],
  ['a new first line goes behind the byte-order mark', '\xef\xbb\xbfb\n', '+a\n b', '\xef\xbb\xbfa\nb\n'],
  ['a copied byte-order mark is not doubled', '\xef\xbb\xbfb\n', '-\ufeffb\n+\ufeffB', '\xef\xbb\xbfB\n'],
  ['context may spell an unreadable byte as U+FFFD', 'caf\xe9\nb\n', ' caf\ufffd\n-b\n+B', 'caf\xe9\nB\n'],
  ['a lone carriage return is part of its line', 'a\rz\nb\n', ' a\rz\n-b\n+B', 'a\rz\nB\n'],
  ['UTF-16 LE stays so', le('é\r\nb\r\n'), ' é\n-b\n+😀', le('é\r\n😀\r\n')],
  ['UTF-16 BE stays so', be('\u0a0a\nb'), '-b\n+B', be('\u0a0a\nB')],
  ['damaged UTF-16 keeps its damage', `${le('\ud800\nb\n')}!`, '-b\n+B', `${le('\ud800\nB\n')}!`],
])('%s', async (_, f, chunk, after) => {
  expect(await folderWith({ f }).apply(update('f', chunk))).toEqual({ f: after })
})

test('UTF-16 without a byte-order mark is not guessed', async () => {
  const folder = folderWith({ f: encoded('a\nb\n', 'utf16le') })
  expect(await folder.refusalOf(update('f'))).toContain('\\x00b\\x00')
  expect(await folder.refusalOf(update('f', '+c\n*** End of File'))).toContain('UTF-16 without')
})

test('a file in another encoding takes only ASCII', async () => {
  expect(await folderWith({ f: '\xe9\nb\n' }).refusalOf(update('f', '-b\n+é'))).toMatch(/f is not UTF-8[^]*\né$/)
})

test('an unreadable byte is never overwritten with U+FFFD', async () => {
  const folder = folderWith({ f: 'caf\xe9 = 1\n' })
  expect(await folder.refusalOf(update('f', '-caf\ufffd = 1\n+caf\ufffd = 2'))).toContain(
    'line 1 of f would write U+FFFD',
  )
})

const text = fc.string({ unit: fc.constantFrom(...' \t+-@*a\\é中\u0a0d\u2028“\ufeff'.split(''), '😀'), maxLength: 6 })
const row = fc.record({
  text,
  damaged: fc.boolean(),
  ending: fc.constantFrom('\n', '\r\n'),
  action: fc.constantFrom('keep', 'keep', 'keep', 'context', 'replace', 'extend'),
  added: fc.array(text, { maxLength: 3 }),
})
const encodings = [
  { name: 'utf8', mark: '', damage: '' },
  { name: 'utf8', mark: '\xef\xbb\xbf', damage: '\xe2\x82' },
  { name: 'utf16le', mark: '\xff\xfe', damage: '\x00\xdc' },
  { name: 'utf16be', mark: '\xfe\xff', damage: '\xdc\x00' },
]

test('a generated edit gives exactly the expected bytes, and a diff that does the same', async () => {
  const folder = folderWith()
  const rows = fc.array(row, { minLength: 1, maxLength: 30, size: 'max' })
  const edits = fc.asyncProperty(rows, fc.constantFrom(...encodings), fc.boolean(), async (drawn, encoding, final) => {
    const [before, after, patch] = [[], [], []]
    for (const [index, { text, damaged, action, added, ...own }] of drawn.entries()) {
      const ending = final || index < drawn.length - 1 ? own.ending : (drawn[index - 1]?.ending ?? '\n')
      const lineOf = (text, damage = '') => ({ text, bytes: encoded(text, encoding.name) + damage, ending })
      const old = lineOf(`${index}:${text}`, damaged && action === 'keep' ? encoding.damage : '')
      const fresh = action === 'replace' || action === 'extend' ? added.map((text) => lineOf(`new${text}`)) : []
      before.push(old)
      after.push(...(action === 'replace' ? [] : [old]), ...fresh)
      // Touching changes form one run, whose endings pair up line by line. The examples above cover those.
      fc.pre(action !== 'replace' || before.at(-2)?.changed !== true || before.at(-2).ending === ending)
      old.changed = action === 'replace' || fresh.length > 0
      if (action === 'keep') patch.push('@@')
      else patch.push(`${action === 'replace' ? '-' : ' '}${old.text}`, ...fresh.map(({ text }) => `+${text}`))
    }
    fc.pre(before.some(({ changed }) => changed))
    const bytesOf = (lines) =>
      encoding.mark +
      lines
        .map(({ bytes, ending }, at) => bytes + (final || at < lines.length - 1 ? encoded(ending, encoding.name) : ''))
        .join('')
    const textOf = (lines) =>
      lines.map(({ bytes }) => `${iconv.decode(Buffer.from(bytes, 'latin1'), encoding.name)}\n`).join('')

    fs.writeFileSync(folder.path('f'), bytesOf(before), 'latin1')
    const plan = await folder.plan(update('f', patch.join('\n')))
    await carryOut(plan)
    expect(folder.contents()).toEqual({ f: bytesOf(after) })
    const [{ diff, added, removed }] = plan.changes
    expect(applyPatch(textOf(before), diff)).toBe(textOf(after))
    expect(added - removed).toBe(after.length - before.length)
  })
  await fc.assert(edits, { seed: 7, numRuns: Number(process.env['WARRANT_SEEDS'] ?? 100) })
})
