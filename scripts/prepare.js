import { rerunOnNewerNode } from '../bin/hand-over.js'
import { isSupported } from '../bin/node-version.js'
import { installPackages, packagesAreCurrent } from './packages.js'
import { root, stop } from './run.js'
import { installPrograms, programs } from './system.js'

/**
 * Takes a fresh clone to where it can be built: a supported Node, the system's programs, the packages.
 * Returns the programs that could not be installed.
 * @param {import('./system.js').Program[]} [more] needed on Linux, beside what Warrant itself needs
 */
export async function prepare(more = []) {
  if (!isSupported(process.versions.node)) await rerunOnNewerNode()

  const current = packagesAreCurrent(root)
  const { bubblewrap, socat, nsenter, git, compiler, make, python } = programs
  // Both native modules come built for these. `npm ci` still runs node-gyp on better-sqlite3, which compiles nothing.
  const isPrebuilt = ['x64', 'arm64'].includes(process.arch) && !process.env['npm_config_build_from_source']
  const toCompile = current ? [] : [...(isPrebuilt ? [] : [compiler]), make, python]
  const missing =
    process.platform === 'linux' ? installPrograms([bubblewrap, socat, nsenter, git, ...toCompile, ...more]) : []

  if (!current && !installPackages()) {
    stop(`The packages could not be installed.${missing.length > 0 ? ` This system lacks ${missing.join(', ')}.` : ''}`)
  }
  return missing
}
