import { join } from 'node:path'
import { installPackages, packagesAreCurrent } from './packages.js'
import { prepare } from './prepare.js'
import { root, run, runScript, stop } from './run.js'

await prepare()
// electron-builder has a manifest of its own, so that only those who make installers wait for its 280 packages.
const tools = join(root, 'build')
if (!packagesAreCurrent(tools) && !installPackages('--prefix=build')) stop('electron-builder could not be installed.')
if (!runScript('build')) stop('The build failed.')

const builder = ['node', 'build/node_modules/electron-builder/cli.js', '--config', 'build/installers.js']
if (!run([...builder, '--publish', 'never', ...process.argv.slice(2)])) stop('The installers could not be made.')
