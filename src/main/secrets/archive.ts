import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto'
import { appendFileSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import type { ProjectId } from '../../shared/ids.ts'
import type { WarrantHome } from '../config/warrant-home.ts'

/** Where a value was seen. */
export const Sighting = z.discriminatedUnion('in', [
  z.object({ in: z.literal('source'), value: z.string(), file: z.string(), name: z.string(), quote: z.string() }),
  /** Any other file. */
  z.object({ in: z.literal('copy'), value: z.string(), file: z.string() }),
  /** So it is no secret. */
  z.object({ in: z.literal('committed code'), value: z.string() }),
])
export type Sighting = z.infer<typeof Sighting>

const CIPHER = 'aes-256-gcm'

/**
 * The values that a project's files have held, so that one stays hidden after its file is gone. They are encrypted
 * with a key that lies beside them: that keeps them out of searches and support logs, and no more.
 */
export class SecretArchive {
  readonly #folder: string
  #key: Buffer | undefined

  constructor(warrantHome: WarrantHome) {
    this.#folder = warrantHome.file('secrets')
  }

  get key(): Buffer {
    return (this.#key ??= this.#readKey() ?? this.#makeKey())
  }

  #readKey(): Buffer | null {
    try {
      return readFileSync(path.join(this.#folder, 'key'))
    } catch {
      return null
    }
  }

  #makeKey(): Buffer {
    const key = randomBytes(32)
    const draft = path.join(this.#folder, `key.${process.pid}`)
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
      writeFileSync(draft, key, { mode: 0o600 })
      linkSync(draft, path.join(this.#folder, 'key'))
      rmSync(draft)
    } catch {
      // Another process was first, or the disk is full. Values are hidden all the same.
    }
    return this.#readKey() ?? key
  }

  get #cipherKey(): Buffer {
    return Buffer.from(hkdfSync('sha256', this.key, '', 'archive', 32))
  }

  read(projectId: ProjectId): Sighting[] {
    try {
      const lines = readFileSync(path.join(this.#folder, projectId), 'utf8').split('\n')
      return lines.flatMap((line) => this.#decrypt(Buffer.from(line, 'base64')))
    } catch {
      return []
    }
  }

  /** Empty for a line that a crash cut short. */
  #decrypt(bytes: Buffer): Sighting[] {
    try {
      const decipher = createDecipheriv(CIPHER, this.#cipherKey, bytes.subarray(0, 12), { authTagLength: 16 })
      decipher.setAuthTag(bytes.subarray(12, 28))
      const text = Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString()
      return Sighting.array().parse(JSON.parse(text))
    } catch {
      return []
    }
  }

  add(projectId: ProjectId, sightings: Sighting[]): void {
    if (sightings.length === 0) return
    const nonce = randomBytes(12)
    const cipher = createCipheriv(CIPHER, this.#cipherKey, nonce)
    const sealed = Buffer.concat([cipher.update(JSON.stringify(sightings)), cipher.final()])
    const line = Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString('base64')
    try {
      appendFileSync(path.join(this.#folder, projectId), `\n${line}`, { mode: 0o600 })
    } catch {
      // On a full disk they are known for as long as this process lives, and found again while their file lasts.
    }
  }
}
