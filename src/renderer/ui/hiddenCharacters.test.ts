import { expect, test } from 'vitest'
import { reveal } from './hiddenCharacters.ts'

const shown = (text, block) =>
  reveal(text, block)
    .map((run) => (run.hidden ? `[${run.text}]` : run.text))
    .join('')

test.each([
  ['a direction override', 'a\u202eb', 'a[U+202E]b'],
  ['zero-width characters', 'r\u200b\u200dm', 'r[U+200B U+200D]m'],
  ['an escape code', '\x1b[2K', '[U+001B][2K'],
  ['a carriage return', 'bad\rgood', 'bad[\\r]good'],
  ['a space that is not one', 'a\u00a0b', 'a[U+00A0]b'],
  ['a tag character', 'a\u{e0041}', 'a[U+E0041]'],
  ['a blank letter', 'a\u3164', 'a[U+3164]'],
])('%s is named', (_name, text, expected) => {
  expect(shown(text, true)).toBe(expected)
})

test('letters of any script, emoji and spaces stay as they are', () => {
  expect(shown('echo é 日本語 שלום 🙂', false)).toBe('echo é 日本語 שלום 🙂')
})

test('line feeds and tabs are layout in a block, and named in a line', () => {
  expect(shown('a\n\tb', true)).toBe('a\n\tb')
  expect(shown('a\n\tb', false)).toBe('a[\\n \\t]b')
})
