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
