import { expect, test } from 'vitest'
import { entryOf } from './verdict.ts'

test.for([
  'make: *** [Makefile:4: lint] Error 1',
  'npm error Lifecycle script `lint` failed with error:\nnpm error code 1',
  ' ELIFECYCLE  Command failed with exit code 1.',
])('a whole check is told by its own last line, not by %j', (signOff) => {
  const message = `a.js\n1 problem\n\n${signOff}\n`
  expect(entryOf({ id: 'a', name: 'lint', file: null, of: 'check', message }).message).toBe('1 problem')
})
