// npm's "prepare" hook: builds before npm packs or links this folder, which it also does to install from a git URL.
import { existsSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { rerunOnNewerNode } from '../bin/hand-over.js'
import { isSupported } from '../bin/node-version.js'
import { installPackages, packagesAreCurrent } from './packages.js'
import { root, run, runScript, stop } from './run.js'
import { restoreUserEnvironment } from './user-environment.js'

const npm = { ...process.env }

/** @param {string | undefined} path */
const isRoot = (path) => path !== undefined && existsSync(path) && realpathSync(path) === realpathSync(root)

// The hook also runs when this folder's own packages are installed. Whoever does that builds afterwards.
if (isRoot(npm.npm_config_local_prefix) && ['ci', 'install'].includes(npm.npm_command ?? '')) process.exit(0)
if (!isSupported(process.versions.node)) await rerunOnNewerNode()

restoreUserEnvironment(process.env)
delete process.env.npm_config_global
if (!packagesAreCurrent(root) && !installPackages()) stop('The packages could not be installed.')
if (!runScript('build')) stop('The build failed.')

// Given --global and a git URL, npm 11 installs a link to its temporary clone, deletes the clone and reports success.
// So a copy takes the link's place. npm goes on to run the install scripts in it.
const prefix = npm.npm_config_global_prefix ?? ''
const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules/warrant')
if (npm.npm_config_global === 'true' && isRoot(npm.npm_package_resolved) && isRoot(installed)) {
  const copy = ['npm', 'install', '--global', '--install-links', '--ignore-scripts', '.']
  if (!run(copy, { npm_config_prefix: prefix })) stop(`Warrant could not be copied to ${installed}.`)
}
