import { existsSync } from 'node:fs'
import path from 'node:path'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { tryLock, type Lock } from '../../system/file-lock.ts'
import type { Target } from './route.ts'

const lockOf = (warrantHome: WarrantHome, port: number): string => path.join(warrantHome.file('locks'), `${port}.port`)

/** Until the lock is closed, no process that shares this home lets an agent reach the port, whatever is granted. */
export const reservePort = (warrantHome: WarrantHome, port: number): Lock | null =>
  tryLock(lockOf(warrantHome, port), 'shared')

export function isWarrants(warrantHome: WarrantHome, { port, reach }: Pick<Target, 'port' | 'reach'>): boolean {
  if (reach !== 'loopback' || !existsSync(lockOf(warrantHome, port))) return false
  const free = tryLock(lockOf(warrantHome, port), 'exclusive')
  free?.close()
  return !free
}
