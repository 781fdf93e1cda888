import { mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import Sqlite from 'better-sqlite3'
import { codeOf } from '../../shared/errors.ts'

const TAKE = {
  exclusive: 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE',
  shared: 'BEGIN; SELECT count(*) FROM sqlite_master',
}

export interface Lock {
  close(): unknown
}

/** A file lock, which the system drops however the process ends. Null while someone else holds it. */
export function tryLock(file: string, kind: keyof typeof TAKE): Lock | null {
  mkdirSync(dirname(file), { recursive: true })
  const sqlite = new Sqlite(file, { timeout: 0 })
  try {
    sqlite.exec(TAKE[kind])
    return sqlite
  } catch (error) {
    sqlite.close()
    if (codeOf(error) === 'SQLITE_BUSY') return null
    throw error
  }
}

/** SQLite's own waiting would block the thread. */
export async function withLock<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  let lock: Lock | null
  while (!(lock = tryLock(file, 'exclusive'))) await sleep(2 + Math.random() * 20)
  try {
    return await work()
  } finally {
    lock.close()
  }
}
