import { join } from 'node:path'
import { prepare } from './prepare.js'
import { root, runScript, stop } from './run.js'
import { restoreUserEnvironment } from './user-environment.js'

const missing = await prepare()
if (missing.length > 0) {
  console.error(
    `\nWarning: could not install ${missing.join(', ')}. Warrant starts anyway; "warrant doctor" says more.`,
  )
}
if (!runScript('build')) stop('The build failed.')

// npm has moved to the project's folder, but the arguments are relative to where the user stood.
process.chdir(process.env.INIT_CWD ?? '.')
restoreUserEnvironment(process.env)
process.argv[1] = join(root, 'bin/warrant.js')
await import('../bin/warrant.js')
