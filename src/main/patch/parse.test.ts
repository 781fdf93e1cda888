import { expect, test } from 'vitest'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { envelope, update } from './folder.test.fixture.ts'
import { parsePatch } from './parse.ts'

const plain = envelope(
  `*** Add File: new\n+one\n${update('f', '*** Move to: g\n@@ top\n a\n-b\n+B')}\n*** Delete File: old`,
)
const sectionOf = (text) => parsePatch(envelope(text)).sections[0]

test('reads each kind of section', () => {
  const lines = [
    { sign: ' ', text: 'a' },
    { sign: '-', text: 'b' },
    { sign: '+', text: 'B' },
  ]
  expect(parsePatch(plain).sections).toEqual([
    { kind: 'add', path: 'new', text: 'one\n' },
    { kind: 'update', path: 'f', moveTo: 'g', chunks: [{ anchors: ['top'], lines, atEnd: false }] },
    { kind: 'delete', path: 'old' },
  ])
})

test.each([
  ['CRLF endings', plain.replaceAll('\n', '\r\n')],
  ['padded markers', plain.replace(/^\*\*\*.*$/gm, '  $& \t')],
  ['blank lines and a byte-order mark around it', `\ufeff\n\n${plain}\n \n`],
  ['a code fence', `\`\`\`diff\n${plain}\`\`\``],
  ['no first line', plain.replace('*** Begin Patch', '')],
  ['its end twice', `${plain}*** End Patch`],
  ['an envelope for each file', plain.replace('*** Delete', '*** End Patch\n\n*** Begin Patch\n$&')],
  ['a heredoc', `<<EOF\n${plain}EOF\n`],
  ['the whole shell command', `apply_patch <<'PATCH'\n${plain}PATCH`],
  ['blank lines before an update and its first chunk', plain.replace(/^(\*\*\* Update|@@)/gm, '\n$1')],
])('reads the same patch with %s', (_, text) => {
  expect(parsePatch(text)).toEqual(parsePatch(plain))
})

test('stacks anchors, and ignores the line numbers of a unified diff', () => {
  const { chunks } = sectionOf(update('f', '@@ class A:\n@@   def f():\n-b\n@@ -7,2 +7 @@ class A:\n-c'))
  expect(chunks.map(({ anchors }) => anchors)).toEqual([['class A:', '  def f():'], []])
})

test('keeps context that looks like a marker as context', () => {
  const { chunks } = sectionOf(update('f', '@@\n *** Delete File: x\n @@ y\n *** End Patch\n+*** End Patch'))
  expect(chunks.map(({ lines }) => lines.length)).toEqual([4])
})

test('keeps the blank lines and the deliberate carriage returns of a new file', () => {
  expect(sectionOf('*** Add File: f\n+a\r\n\n+b\n+\n\n').text).toBe('a\r\n\nb\n\n')
  expect(sectionOf('*** Add File: f').text).toBe('')
})

test.each([
  ['no text', '', /expected "\*\*\* Begin Patch"/],
  ['a unified diff', '--- a/f\n+++ b/f\n', /Line 1 .*Begin Patch.*--- a\/f/],
  ['a patch that was cut off', '*** Begin Patch\n*** Add File: f\n+a', /Line 3 .*End Patch.*cut off/],
  ['a patch that starts again', `*** Begin Patch\n*** Add File: f\n+a\n${plain}`, /Line 4 .*Begin Patch/],
  ['text after the end', `${plain}Done!`, /End Patch.*Done!/],
  ['an empty envelope', envelope(''), /names no file/],
  ['an unknown section', envelope('*** Rename File: f'), /Line 2 .*Rename File/],
  ['a missing path', envelope('*** Delete File: '), /a path/],
  ['a NUL in a path', envelope('*** Delete File: a\0b'), /a\\x00b/],
  ['an absurdly deep path', envelope(`*** Delete File: ${'a/'.repeat(200)}f`), /128 names/],
  ['a new file without signs', envelope('*** Add File: f\ntext'), /Line 3 .*"\+".*new file f/],
  ['a chunk line without a sign', envelope(update('f', '@@\n-b\nc')), /Line 5 .*update of f, but found: c/],
  ['an update without a change', envelope(update('f', '@@\n a')), /update of f changes nothing/],
  ['lines after the end of the file', envelope(update('f', '-b\n*** End of File\n+c')), /Line 5 /],
  ['a patch past the limit', envelope(`*** Add File: f\n+${'é'.repeat(limits.patch / 2)}`), /limit of 10 MB/],
])('refuses %s', (_, text, message) => {
  expect(() => parsePatch(text)).toThrow(Refusal)
  expect(() => parsePatch(text)).toThrow(message)
})
