import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { attempt } from './attempt.ts'

const CIPHER = 'aes-256-gcm'

/** Makes it if there is none. If another process was first, or the disk is full, there is a key all the same. */
export function keyIn(folder: string): Buffer {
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

const cipherKey = (key: Buffer): Buffer => Buffer.from(hkdfSync('sha256', key, '', 'archive', 32))

/** One line of base64. With a key that lies beside it, that keeps a secret out of searches and output, and no more. */
export function seal(key: Buffer, value: unknown): string {
  const nonce = randomBytes(12)
  const cipher = createCipheriv(CIPHER, cipherKey(key), nonce)
  const encrypted = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()])
  return Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString('base64')
}

/** Throws if the line is damaged, or was sealed with another key. */
export function unseal(key: Buffer, line: string): unknown {
  const bytes = Buffer.from(line, 'base64')
  const decipher = createDecipheriv(CIPHER, cipherKey(key), bytes.subarray(0, 12), { authTagLength: 16 })
  decipher.setAuthTag(bytes.subarray(12, 28))
  return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString())
}
