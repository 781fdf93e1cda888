import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { sweepLocks, tryLock } from './file-lock.ts'

test('a sweep deletes the lock files that are free, and those that are held go on excluding', async () => {
  const folder = scratch().at('~/locks')
  const take = (name, kind = 'exclusive') => tryLock(join(folder, name), kind)
  const held = [take('alone'), take('shared', 'shared')]
  take('free').close()

  await sweepLocks(folder)
  expect(readdirSync(folder).sort()).toEqual(['.guard', 'alone', 'shared'])
  expect([take('alone'), take('shared')]).toEqual([null, null])
  for (const lock of held) lock.close()
})
