import { expect, test } from 'vitest'
import { hunksOf, linesOf } from './lines.ts'
import { spansOf } from './spans.ts'

const hunk = (...lines) => linesOf([{ oldStart: 7, newStart: 9, lines }])
const marked = (lines, index) =>
  spansOf('a.ts', lines, lines[index])
    .filter(({ changed }) => changed)
    .map(({ text }) => text)
    .join('')

test('lines are numbered on both sides, and replacements are paired in order', () => {
  const lines = hunk(' a', '-b', '-c', '\\', '+B', '+C', '+D')
  expect(lines.map(({ before, after, partner, unterminated }) => [before, after, partner?.text, unterminated])).toEqual(
    [
      [7, 9, undefined, false],
      [8, 10, 'B', false],
      [9, 10, 'C', true],
      [10, 10, 'b', false],
      [10, 11, 'c', false],
      [10, 12, undefined, false],
    ],
  )
  expect(new Set(lines.map(({ key }) => key)).size).toBe(6)
})

test('only the words that differ are marked, and none in a line that was rewritten', () => {
  const lines = hunk('-return Math.floor(cents)', '-const total = 1', '+return Math.round(cents)', '+throw problem()')
  expect([0, 1, 2, 3].map((index) => marked(lines, index))).toEqual(['floor', '', 'round', ''])
})

test('a comment that spans lines is coloured on each, by its own side', () => {
  const lines = hunk('+/* one', '+two */', '-const three')
  expect(spansOf('a.ts', lines, lines[1])).toMatchObject([{ text: 'two */', className: 'hljs-comment' }])
  expect(spansOf('a.ts', lines, lines[2])[0]).toMatchObject({ text: 'const', className: 'hljs-keyword' })
})

test.each(['a.ts', 'a.html', 'a.md', 'Makefile', 'constructor', 'a.__proto__', 'a.'])(
  'the spans of %s add up to its text',
  (path) => {
    const lines = hunk(' <b>&amp;</b> "open', '-😀 a\r', '+😁 a\u202e', '+', `+${'x '.repeat(2000)}`, ' \tend')
    for (const line of lines)
      expect(
        spansOf(path, lines, line)
          .map(({ text }) => text)
          .join(''),
      ).toBe(line.text)
  },
)

test('each hunk has its starts and its lines, even those that look like a file header', () => {
  expect(hunksOf('@@ -7,2 +9,2 @@\n a\n--- b\n+++ d\n@@ -20 +22 @@\n-e\n+f\n')).toEqual([
    { oldStart: 7, newStart: 9, lines: [' a', '--- b', '+++ d'] },
    { oldStart: 20, newStart: 22, lines: ['-e', '+f'] },
  ])
})

test('a hunk that is cut short shows as far as it goes', () => {
  expect(hunksOf('@@ -0,0 +1,5000 @@\n+one\n+tw')).toMatchObject([{ lines: ['+one', '+tw'] }])
})

test('an empty diff has no hunks', () => {
  expect(hunksOf('')).toEqual([])
})
