import { mkdirSync, rmSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import Sqlite from 'better-sqlite3'
import { codeOf } from '../../shared/errors.ts'

const TAKE = {
  exclusive: 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE',
  shared: 'BEGIN; SELECT count(*) FROM sqlite_master',
}
type Kind = keyof typeof TAKE

/**
 * A lock on a deleted file excludes nobody. So between opening a file and locking it, a process shares its folder's
 * guard, and a file is deleted only by who has the guard alone. Either holds it for an instant.
 */
const GUARD = '.guard'
const GUARD_PATIENCE_MS = 1000

export interface Lock {
  close(): unknown
}

function take(file: string, kind: Kind, timeout = 0): Lock | null {
  const sqlite = new Sqlite(file, { timeout })
  try {
    sqlite.exec(TAKE[kind])
    return sqlite
  } catch (error) {
    sqlite.close()
    if (codeOf(error) === 'SQLITE_BUSY') return null
    throw error
  }
}

/** A file lock, which the system drops however the process ends. Null while someone else holds it. */
export function tryLock(file: string, kind: Kind): Lock | null {
  mkdirSync(dirname(file), { recursive: true })
  const guard = take(join(dirname(file), GUARD), 'shared', GUARD_PATIENCE_MS)
  try {
    return guard && take(file, kind)
  } finally {
    guard?.close()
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

function deleteIfFree(folder: string, name: string): void {
  const guard = take(join(folder, GUARD), 'exclusive')
  try {
    const lock = guard && take(join(folder, name), 'exclusive')
    // Windows deletes no file that is open.
    lock?.close()
    if (lock) rmSync(join(folder, name))
  } finally {
    guard?.close()
  }
}

/** Deletes a folder's lock files that nobody holds. It never fails: what it passes over goes the next time. */
export async function sweepLocks(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    if (name !== GUARD)
      await nextTurn()
        .then(() => deleteIfFree(folder, name))
        .catch(() => {})
  }
}
