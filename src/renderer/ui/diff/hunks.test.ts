import { expect, test } from 'vitest'
import { hunksOf } from './hunks.ts'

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
