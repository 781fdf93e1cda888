import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto'
import { appendFileSync, existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import type { ProjectId } from '../../shared/ids.ts'
import { attempt } from '../system/attempt.ts'

/** Where a value was seen. */
const Sighting = z.discriminatedUnion('in', [
  z.object({ in: z.literal('source'), value: z.string(), file: z.string(), name: z.string(), quote: z.string() }),
  /** Any other file. */
  z.object({ in: z.literal('copy'), value: z.string(), file: z.string() }),
  /** So it is no secret. */
  z.object({ in: z.literal('committed code'), value: z.string() }),
])
export type Sighting = z.infer<typeof Sighting>

const CIPHER = 'aes-256-gcm'

/** Makes it if there is none. If another process was first, or the disk is full, values are hidden all the same. */
function keyIn(folder: string): Buffer {
  const [file, draft] = [path.join(folder, 'key'), path.join(folder, `key.${process.pid}`)]
  const fresh = randomBytes(32)
  attempt(() => {
    if (existsSync(file)) return
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    writeFileSync(draft, fresh, { mode: 0o600 })
    linkSync(draft, file)
    rmSync(draft)
  })
  return attempt(() => readFileSync(file)) ?? fresh
}

export type SecretArchive = ReturnType<typeof openArchive>

/**
 * The values that a project's files have held, so that one stays hidden after its file is gone. They are encrypted
 * with a key that lies beside them: that keeps them out of searches and support logs, and no more.
 */
export function openArchive(folder: string) {
  let known: Buffer | undefined
  const key = (): Buffer => (known ??= keyIn(folder))
  const cipherKey = (): Buffer => Buffer.from(hkdfSync('sha256', key(), '', 'archive', 32))

  function decrypt(bytes: Buffer): Sighting[] {
    const decipher = createDecipheriv(CIPHER, cipherKey(), bytes.subarray(0, 12), { authTagLength: 16 })
    decipher.setAuthTag(bytes.subarray(12, 28))
    const text = Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString()
    return Sighting.array().parse(JSON.parse(text))
  }

  /** Leaves out a line that a crash cut short. */
  function read(projectId: ProjectId): Sighting[] {
    const lines = attempt(() => readFileSync(path.join(folder, projectId), 'utf8').split('\n')) ?? []
    return lines.flatMap((line) => attempt(() => decrypt(Buffer.from(line, 'base64'))) ?? [])
  }

  function add(projectId: ProjectId, sightings: Sighting[]): void {
    if (sightings.length === 0) return
    const nonce = randomBytes(12)
    const cipher = createCipheriv(CIPHER, cipherKey(), nonce)
    const encrypted = Buffer.concat([cipher.update(JSON.stringify(sightings)), cipher.final()])
    const line = Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString('base64')
    // On a full disk they are known for as long as this process lives, and found again while their file lasts.
    attempt(() => appendFileSync(path.join(folder, projectId), `\n${line}`, { mode: 0o600 }))
  }

  return { key, read, add }
}
