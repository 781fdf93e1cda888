import { expect, test } from 'vitest'
import { placesIn } from './places.ts'

const found = (text) => placesIn(text).map(({ path, line, start, end }) => [text.slice(start, end), path, line])

test.each([
  [' FAIL src/cart.test.ts:12:5 adds', 'src/cart.test.ts:12:5', 'src/cart.test.ts', 12],
  ['    at total (file:///home/a/größe.js:7:3)', 'file:///home/a/größe.js:7:3', '/home/a/größe.js', 7],
  ['src/a.ts(3,14): error TS2322', 'src/a.ts(3,14)', 'src/a.ts', 3],
  ['  File "shop/cart.py", line 41, in total', 'shop/cart.py", line 41', 'shop/cart.py', 41],
  ['./Makefile:9: recipe failed', './Makefile:9', './Makefile', 9],
])('a place in a file is found in %j', (text, ...place) => {
  expect(found(text)).toEqual([place])
})

test('addresses, ports and times are no places', () => {
  expect(found('12:30:05 ready on localhost:5173, 127.0.0.1:80 and https://shop.example:8443/ a.js:0')).toEqual([])
})
