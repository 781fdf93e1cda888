import { expect, test } from 'vitest'
import { fileLineOf, fileLinesIn } from './fileLines.ts'

const found = (text) => fileLinesIn(text).map(({ path, line }) => `${path} ${line}`)

test('a place is found as compilers, test runners and people write it', () => {
  expect(found('See src/a.ts:12, (./b/größe.py:3:7) and Makefile:2.')).toEqual([
    'src/a.ts 12',
    './b/größe.py 3',
    'Makefile 2',
  ])
  expect(found('a.ts(4,1): error\n  File "/p/x.py", line 9\n at file:///p/y.js:5:1')).toEqual([
    'a.ts 4',
    '/p/x.py 9',
    '/p/y.js 5',
  ])
})

test('addresses, times and versions are not places', () => {
  expect(
    found('http://a.example:80/x https://h.example/a.js:3 example.com:443 127.0.0.1:8080 at 10:30 v1.2:3'),
  ).toEqual([])
})

test('a link without a scheme points at a file', () => {
  expect(['a.ts:3', 'my%20dir/a.ts#L4-L9', 'README.md'].map(fileLineOf)).toEqual([
    { path: 'a.ts', line: 3 },
    { path: 'my dir/a.ts', line: 4 },
    { path: 'README.md', line: 1 },
  ])
  expect(['https://a.example/b', 'javascript:alert(1)', '//a.example', '#part', ''].map(fileLineOf)).toEqual(
    Array(5).fill(null),
  )
})
