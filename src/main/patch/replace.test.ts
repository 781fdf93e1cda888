import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { editBytes } from './edit.ts'
import { folderWith } from './folder.test.fixture.ts'
import { locateText, locateWhole } from './replace.ts'
import { TextFile } from './text-file.ts'

/** Files are bytes, one character each. */
function edited(before, locate) {
  const file = new TextFile(Buffer.from(before, 'latin1'))
  return editBytes(file, locate(file), 'f').toString('latin1')
}
const replaced = (before, old, text, all = false) =>
  edited(before, (file) => locateText(file, { old, text, all }, /hidden_\w+/g, 'f'))

test.each([
  ['takes the endings of the file', 'a\r\nb\r\n', 'a\nb', 'a\n$& c\nb', 'a\r\n$& c\r\nb\r\n'],
  ['may spell out CRLF', 'a\r\nb\r\n', 'a\r\nb', 'b\r\nc', 'b\r\nc\r\n'],
  ['keeps the bytes of lines that it only repeats', 'a\n\xe9\r\nb\n', 'a\n\ufffd\nb', 'A\n\ufffd\nB', 'A\n\xe9\r\nB\n'],
  ['keeps UTF-16', '\xff\xfea\0b\0', 'b', 'é', '\xff\xfea\0\xe9\0'],
  ['may expect a final newline that is not there', 'a\nb', 'b\n', 'B\n', 'a\nB'],
  ['may miss spaces at the ends of lines', 'a \nb\t\nc\n', 'a\nb', 'a\nB', 'a \nB\nc\n'],
  ['may curl a quote', 'say "a"\nb\n', 'say “a”\nb\n', 'say “a”\n', 'say "a"\n'],
  ['does not see into a placeholder', 'KEY=hidden_KEY_a1\n', 'KEY', 'ID', 'ID=hidden_KEY_a1\n'],
])('a replacement %s', (_, before, old, text, after) => {
  expect(replaced(before, old, text)).toBe(after)
})

test.each([
  ['twins', 'a\nb\na\n', 'a', 'c', /2 times, first at lines 1 and 3.*replace_all/],
  ['twins that overlap', 'aaa', 'aa', 'c', /2 times/],
  ['loose twins', 'a \nb\na \nb\n', 'a\nb', 'c', /not in f/],
  ['another indentation', 'if a:\n\tb()\n', 'a:\n    b()', 'c', /expects:\n {4}b\(\)\nbut line 2 is:\n\tb\(\)/],
  ['a slip', 'x\nlet total = sum(items)\n', 'total = sum(item)', 'c', /but line 2 is:\nlet total/],
  ['line numbers', 'a\nb\n', '1\ta\n2\tb', 'c', /Leave out the line numbers/],
  ['an edit that was made', 'a\nreturn total\n', 'return sum', 'return total', /new_string is at line 2 already/],
  ['no change', 'a\n', 'a', 'a', /are the same/],
  ['no text', 'a\n', '', 'b', /old_string is empty/],
  ['a second encoding', '\xe9\na\n', 'a', 'ã', /not UTF-8/],
])('a replacement is refused for %s', (_, before, old, text, message) => {
  expect(() => replaced(before, old, text)).toThrow(message)
})

test('replacing and writing give what they would on a string', async () => {
  const text = (maxLength) => fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength })
  const agrees = fc.property(text(12), text(3), text(4), (before, old, fresh) => {
    expect(edited(before, (file) => locateWhole(file, fresh))).toBe(fresh)
    if (old === '' || old === fresh || !before.includes(old)) return
    expect(replaced(before, old, fresh, true)).toBe(before.replaceAll(old, fresh))
  })
  await fc.assert(agrees, { seed: 3, numRuns: Number(process.env['WARRANT_SEEDS'] ?? 1000) })
})

test.each([
  ['keeps its mark and its endings', '\xef\xbb\xbfa\r\nb\n', 'a\nc\nb\n', '\xef\xbb\xbfa\r\nc\r\nb\n'],
  ['takes the CRLF that is spelled out', 'a\nb\n', 'a\r\nb\r\n', 'a\r\nb\r\n'],
])('a known file that is written whole, through a link, %s', async (_, f, text, after) => {
  const view = { knows: () => true, placeholder: null, hide: (line) => line, restorerFor: async () => (line) => line }
  const contents = await folderWith({ f, l: '-> f' }).apply([{ kind: 'add', path: 'l', text }], view)
  expect(contents).toEqual({ f: after, l: '-> f' })
})
