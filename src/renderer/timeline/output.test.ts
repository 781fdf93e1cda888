import { expect, test } from 'vitest'
import { plainOutput } from './output.ts'

test('colours go, and a redrawn line keeps its last state', () => {
  expect(plainOutput('\x1b[31mred\x1b[0m\r\n10%\r50%\r100%\r\ndone\n')).toBe('red\n100%\ndone')
})
