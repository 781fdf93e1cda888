import { readFileSync } from 'node:fs'
import { safeStorage } from 'electron'
import writeAtomically from 'write-file-atomic'
import * as z from 'zod'
import { keysInMemory, type Keys } from '../config/keys.ts'
import { attempt } from '../system/attempt.ts'

const Ciphers = z.record(z.string(), z.string())

/** Without a keyring, Electron on Linux would "encrypt" with a password that everyone knows. */
function hasKeychain(): boolean {
  return (
    safeStorage.isEncryptionAvailable() &&
    (process.platform !== 'linux' || safeStorage.getSelectedStorageBackend() !== 'basic_text')
  )
}

/** Keys are encrypted with a secret that the system's keychain holds; `file` has only the ciphertext. */
export function keychain(file: string): Keys {
  if (!hasKeychain()) return keysInMemory()

  const encrypted = () => attempt(() => Ciphers.parse(JSON.parse(readFileSync(file, 'utf8')))) ?? {}
  const save = (keys: Record<string, string>) => writeAtomically.sync(file, JSON.stringify(keys), { mode: 0o600 })

  return {
    storage: 'keychain',
    get(baseUrl) {
      const cipher = encrypted()[baseUrl]
      // If the keychain was reset, the user is asked for the key again.
      return cipher && attempt(() => safeStorage.decryptString(Buffer.from(cipher, 'base64')))
    },
    set: (baseUrl, key) => save({ ...encrypted(), [baseUrl]: safeStorage.encryptString(key).toString('base64') }),
    delete(baseUrl) {
      const { [baseUrl]: forgotten, ...kept } = encrypted()
      if (forgotten) save(kept)
    },
  }
}
