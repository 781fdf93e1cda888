import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { keychain } from './keychain.ts'

/** Stands in for Electron's safeStorage: it marks what it writes with its first tag, and reads all of its tags. */
const storage = (...tags) => ({
  isAsyncEncryptionAvailable: async () => true,
  encryptStringAsync: async (text) => Buffer.from(tags[0] + text),
  async decryptStringAsync(cipher) {
    const tag = cipher.toString('utf8', 0, 3)
    if (!tags.includes(tag)) throw new Error('Error while decrypting')
    return { result: cipher.toString('utf8', 3), shouldReEncrypt: tag !== tags[0] }
  },
})

test('keys outlast a restart, an older format, a locked keychain and a change of its secret', async () => {
  const files = scratch()
  files.write('keys.json', JSON.stringify({ old: btoa('v11sk-old') }))
  const open = (...tags) => keychain(files.at('keys.json'), storage(...tags))
  const read = (keys) => ['old', 'new', 'gone'].map((name) => keys.get(name))

  const first = await open('v11')
  first.set('new', 'sk-new')
  first.set('gone', 'sk-gone')
  first.delete('gone')
  expect(read(first)).toEqual(['sk-old', 'sk-new', undefined])
  expect(files.read('keys.json')).not.toContain('sk-new')

  expect(read(await open('v12'))).toEqual([undefined, undefined, undefined])
  await open('v12', 'v11')
  expect(read(await open('v12'))).toEqual(['sk-old', 'sk-new', undefined])
})

test.runIf(process.platform === 'linux')("without a keyring, Chromium's well-known password is not used", async () => {
  const files = scratch()
  const keys = await keychain(files.at('keys.json'), storage('v10'))
  keys.set('url', 'sk-typed')
  expect([keys.storage, keys.get('url'), files.exists('keys.json')]).toEqual(['memory', 'sk-typed', false])
})
