import { expect, test } from 'vitest'
import { ServerLog } from './log.ts'

test('a log stays bounded, and shows no part of a secret wherever writes and cuts fall', () => {
  const log = new ServerLog()
  log.hide('Bearer QQQ"ZZZ')
  for (let round = 0; round < 20_000; round++)
    for (const piece of ['QQ', 'Q"ZZZ ', 'QQQ%22ZZZ QQQ\\"ZZZ\n']) log.write(piece)
  log.notice('The end.')
  expect(log.read()).not.toMatch(/[QZ]/)
  expect(log.read()).toMatch(/\[secret\]\n\[warrant\] The end\.\n$/)
  expect(log.read()).toHaveLength(32 * 1024)
})
