import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import type { SafeStorage } from 'electron'
import writeAtomically from 'write-file-atomic'
import * as z from 'zod'
import { keysInMemory, type Keys } from '../config/keys.ts'
import { attempt } from '../system/attempt.ts'
import { seal, unseal } from '../system/sealing.ts'

type Storage = Pick<SafeStorage, 'isAsyncEncryptionAvailable' | 'encryptStringAsync' | 'decryptStringAsync'>

const Entries = z.record(z.string(), z.string())

/** Null without a keychain. */
async function encrypt(storage: Storage, text: string): Promise<string | null> {
  if (!(await storage.isAsyncEncryptionAvailable())) return null
  const cipher = await storage.encryptStringAsync(text)
  // On Linux, Chromium marks so what it "encrypts", for want of a keyring, with a password that everyone knows.
  return process.platform === 'linux' && cipher.toString('latin1', 0, 3) === 'v10' ? null : cipher.toString('base64')
}

/** An entry is an encrypted secret, a dot, and the key sealed with that secret. Older ones are the encrypted key. */
async function decrypt(storage: Storage, entry: string): Promise<{ key: string; outdated: boolean }> {
  const [cipher = '', sealed] = entry.split('.')
  const { result, shouldReEncrypt } = await storage.decryptStringAsync(Buffer.from(cipher, 'base64'))
  const key = sealed ? z.string().parse(unseal(Buffer.from(result, 'base64'), sealed)) : result
  return { key, outdated: shouldReEncrypt }
}

/**
 * `file` has only ciphertext. The keychain may take its time, so it is asked only here, and encrypts a secret for this
 * run. A key that is typed later is then on disk, or has failed to get there, by the time that `set` returns.
 */
export async function keychain(file: string, storage: Storage): Promise<Keys> {
  const secret = randomBytes(32)
  const cipher = await encrypt(storage, secret.toString('base64')).catch(console.error)
  const known = keysInMemory()
  if (!cipher) return known

  const entries = () => attempt(() => Entries.parse(JSON.parse(readFileSync(file, 'utf8')))) ?? {}
  const save = (all: Record<string, string>) => writeAtomically.sync(file, JSON.stringify(all), { mode: 0o600 })
  const store = (baseUrl: string, key: string) => save({ ...entries(), [baseUrl]: `${cipher}.${seal(secret, key)}` })

  for (const [baseUrl, entry] of Object.entries(entries())) {
    // If the keychain was reset, the user is asked for the key again. The entry stays, in case it was only locked.
    const found = await decrypt(storage, entry).catch(() => null)
    if (found) known.set(baseUrl, found.key)
    if (found?.outdated) attempt(() => store(baseUrl, found.key))
  }

  return {
    storage: 'keychain',
    get: (baseUrl) => known.get(baseUrl),
    set(baseUrl, key) {
      store(baseUrl, key)
      known.set(baseUrl, key)
    },
    delete(baseUrl) {
      const { [baseUrl]: forgotten, ...kept } = entries()
      if (forgotten) save(kept)
      known.delete(baseUrl)
    },
  }
}
