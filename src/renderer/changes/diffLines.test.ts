import { expect, test } from 'vitest'
import { diffLines } from './diffLines.ts'

const numbered = (diff) => diffLines(diff).map(({ kind, number, text }) => `${kind} ${number} ${text}`)

test('removed lines carry their old number and the others their new one', () => {
  expect(numbered('@@ -7,3 +9,2 @@\n a\n--- b\n-c\n+++ d\n\\ No newline at end of file\n')).toEqual([
    'hunk null @@ -7,3 +9,2 @@',
    'context 9 a',
    'removed 8 -- b',
    'removed 9 c',
    'added 10 ++ d',
    'note null No newline at end of file',
  ])
})

test('a hunk that is cut short shows as far as it goes', () => {
  expect(numbered('@@ -0,0 +1,5000 @@\n+one\n+tw').slice(1)).toEqual(['added 1 one', 'added 2 tw'])
})

test('an empty diff has no lines', () => {
  expect(diffLines('')).toEqual([])
})
