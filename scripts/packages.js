import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { run } from './run.js'

/**
 * @param {string} lockFile
 * @returns {Record<string, { version?: string, integrity?: string, optional?: boolean }>}
 */
const packagesIn = (lockFile) => JSON.parse(readFileSync(lockFile, 'utf8')).packages

/**
 * Compares the lock file with the record that npm writes at the end of an install. File times would not do:
 * a checkout changes them.
 * @param {string} project
 */
export function packagesAreCurrent(project) {
  const record = join(project, 'node_modules/.package-lock.json')
  if (!existsSync(record)) return false
  const installed = packagesIn(record)
  return Object.entries(packagesIn(join(project, 'package-lock.json'))).every(([path, wanted]) => {
    const found = installed[path]
    if (!found) return path === '' || wanted.optional === true
    return found.version === wanted.version && found.integrity === wanted.integrity
  })
}

/** @param {string[]} flags for npm */
export function installPackages(...flags) {
  // node-gyp downloads Node's headers, even with nothing to compile, unless it is shown the ones at hand.
  const prefix = dirname(dirname(process.execPath))
  const headers = existsSync(join(prefix, 'include/node/node.h')) ? { npm_package_config_node_gyp_nodedir: prefix } : {}
  return run(['npm', 'ci', '--include=dev', '--no-audit', '--no-fund', ...flags], headers)
}
