import type { Provider } from '../../shared/models.ts'
import type { Environment } from '../system/environment.ts'

/** Holds typed keys, each under the address that it was typed for, so that it is never sent to another. */
export interface Keys {
  readonly storage: 'keychain' | 'memory'
  get(baseUrl: string): string | undefined
  set(baseUrl: string, key: string): void
  delete(baseUrl: string): void
}

export function keysInMemory(): Keys {
  const keys = new Map<string, string>()
  return {
    storage: 'memory',
    get: (baseUrl) => keys.get(baseUrl),
    set: (baseUrl, key) => void keys.set(baseUrl, key),
    delete: (baseUrl) => void keys.delete(baseUrl),
  }
}

export interface Credentials {
  environment: Environment
  keys: Keys
}

export interface FoundKey {
  envKey: string | null
  key: string | null
  keySource: Provider['key']
}

/** A typed key wins over that in the variable `envKey`. */
export function keyFor(baseUrl: string, envKey: string | null, { environment, keys }: Credentials): FoundKey {
  const typed = keys.get(baseUrl)
  if (typed) return { envKey, key: typed, keySource: 'typed' }
  if (!envKey) return { envKey, key: null, keySource: 'none' }
  const exported = environment[envKey]?.trim() || null
  return { envKey, key: exported, keySource: exported ? 'environment' : 'missing' }
}

export const isKey = (text: string): boolean => /^[\x21-\x7e]+$/.test(text)
