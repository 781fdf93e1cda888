import { expect, test } from 'vitest'
import { linesOf } from '../../ui/diff/lines.ts'
import { commentOn, messageWith } from './comment.ts'
import { followRow, rowsOf } from './rows.ts'

function listOf(diffs, { split = false, comments = [] } = {}) {
  const readings = new Map(
    Object.entries(diffs).map(([path, lines]) => {
      const file = { path, kind: 'update', renamedFrom: null, modes: null, certain: true }
      return [path, { file, lines: linesOf([{ oldStart: 1, newStart: 1, lines }]) }]
    }),
  )
  return rowsOf(
    Array.from(readings.values(), ({ file }) => file),
    readings,
    split,
    comments,
  )
}
const outline = (rows) =>
  rows.map((row) => row.cells?.map((line) => line?.text).join('|') ?? (row.adrift ? 'adrift' : row.kind))
const commented = (path, lines, text = '') => ({
  ...commentOn(path, linesOf([{ oldStart: 4, newStart: 2, lines }])),
  text,
})

test('side by side, a line sits beside the one that replaces it', () => {
  const rows = listOf({ a: [' a', '-b', '+B', '+C', ' d', '-e'] }, { split: true })
  expect(outline(rows)).toEqual(['header', 'a|a', 'b|B', '|C', 'd|d', 'e|', 'gap'])
})

test('a comment follows its lines, and stays in sight once they or its file are gone', () => {
  const comments = [commented('a', ['+x', '+}'])]
  expect(outline(listOf({ a: ['+w', '+}', '+x', '+}'] }, { comments }))).toEqual([
    'header',
    'w',
    '}',
    'x',
    '}',
    'comment',
    'gap',
  ])
  expect(outline(listOf({ a: ['+y', '+}'] }, { comments }))).toEqual(['header', 'adrift', 'y', '}', 'gap'])
  expect(outline(listOf({ b: ['+x'] }, { comments }))).toEqual(['adrift', 'header', 'x', 'gap'])
})

test('the reader’s row is found again after lines and files come or go', () => {
  const earlier = listOf({ b: [' one', '+two'], c: ['+three'] })
  const grown = listOf({ a: ['+new'], b: ['+new', ' one', '+two'], c: ['+three'] })
  expect(outline(grown)[followRow(earlier, 2, grown)]).toBe('two')
  const shrunk = listOf({ a: ['+new'], c: ['+three'] })
  expect(shrunk[followRow(earlier, 2, shrunk)]).toMatchObject({ kind: 'header', file: { path: 'c' } })
})

test('a message names each comment’s file and lines, and marks every quoted line', () => {
  const comments = [commented('a.js', ['-old', '+new', ' same'], 'Why?'), commented('b\nc', ['-one\rtwo'], 'Keep it.')]
  expect(messageWith(comments, 'Nearly.').split('\n\n')).toEqual([
    'Nearly.',
    'My comments on the changes:',
    '"a.js", lines 2–3:\n> -old\n> +new\n>  same\nWhy?',
    '"b\\nc", removed line 4:\n> -one\r> two\nKeep it.',
  ])
  expect(messageWith([], 'Nearly.')).toBe('Nearly.')
})
