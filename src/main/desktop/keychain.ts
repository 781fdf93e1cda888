import { readFileSync } from 'node:fs'
import { safeStorage } from 'electron'
import writeAtomically from 'write-file-atomic'
import * as z from 'zod'
import { keysInMemory, type Keys } from '../config/keys.ts'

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

  function encrypted(): Record<string, string> {
    try {
      return z.record(z.string(), z.string()).parse(JSON.parse(readFileSync(file, 'utf8')))
    } catch {
      return {}
    }
  }

  const save = (keys: Record<string, string>) => writeAtomically.sync(file, JSON.stringify(keys), { mode: 0o600 })

  return {
    storage: 'keychain',
    get(baseUrl) {
      const cipher = encrypted()[baseUrl]
      try {
        return cipher && safeStorage.decryptString(Buffer.from(cipher, 'base64'))
      } catch {
        // The keychain was reset, so the user is asked for the key again.
        return undefined
      }
    },
    set: (baseUrl, key) => save({ ...encrypted(), [baseUrl]: safeStorage.encryptString(key).toString('base64') }),
    delete(baseUrl) {
      const { [baseUrl]: forgotten, ...kept } = encrypted()
      if (forgotten) save(kept)
    },
  }
}
