import { appendFile, readFile } from 'node:fs/promises'
import { nullIfMissing } from '../../system/disk.ts'
import type { ObjectStore } from './object-store.ts'

/** Git records no permission but the right to run. This remembers which paths not everyone could read. */
export class PrivateModes {
  readonly #objectStore: ObjectStore
  #known = new Map<string, number>()
  #epoch = ''

  constructor(objectStore: ObjectStore) {
    this.#objectStore = objectStore
  }

  async read(): Promise<Map<string, number>> {
    const log = (await readFile(this.#objectStore.file('modes'), 'utf8').catch(nullIfMissing)) ?? ''
    const records = log.split('\0').filter((record) => /^[0-7]{3} /.test(record))
    return new Map(records.map((record) => [record.slice(4), parseInt(record.slice(0, 3), 8)]))
  }

  async record(seen: [path: string, mode: number][]): Promise<void> {
    if (this.#epoch !== this.#objectStore.epoch()) {
      this.#known = await this.read()
      this.#epoch = this.#objectStore.epoch()
    }
    const pendingNotices = seen
      .map(([path, mode]): [string, number] => [path, mode & 0o777])
      .filter(([path, mode]) => (this.#known.has(path) ? this.#known.get(path) !== mode : isPrivate(mode)))
    if (pendingNotices.length === 0) return
    const records = pendingNotices.map(([path, mode]) => `\0${mode.toString(8).padStart(3, '0')} ${path}`)
    await appendFile(this.#objectStore.file('modes'), records.join(''))
    for (const [path, mode] of pendingNotices) this.#known.set(path, mode)
  }
}

export const isPrivate = (mode: number): boolean => (mode & 0o044) !== 0o044
