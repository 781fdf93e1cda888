import { expect, test } from 'vitest'
import { formatShare } from './format.ts'

test('a share is never rounded to nothing or to the whole', () => {
  const shares = [0, 1, 500, 999, 1000].map((part) => formatShare(part, 1000))
  expect(shares).toEqual(['0%', '<1%', '50%', '99%', '100%'])
  expect(formatShare(0, 0)).toBe('0%')
})
