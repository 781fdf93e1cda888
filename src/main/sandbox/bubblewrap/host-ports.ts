import { existsSync, readFileSync } from 'node:fs'

/** Whether a server listens on this TCP port outside the sandbox. Always false where there is no /proc. */
export function hostListensOn(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, '0')} 0+:0000 0A `, 'i')
  return ['/proc/net/tcp', '/proc/net/tcp6'].some(
    (table) => existsSync(table) && listening.test(readFileSync(table, 'latin1')),
  )
}
