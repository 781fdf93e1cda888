import { prepare } from './prepare.js'
import { run, stop } from './run.js'

const missing = await prepare()
if (missing.length > 0) stop(`The check needs ${missing.join(', ')}, which could not be installed.`)

// npm names the Node that the user ran, which may be an old one that has handed over to this one.
const variables = { STARTED_ON_NODE: process.env.npm_node_execpath }
const words = ['vitest', 'run', '--config', 'test/install/vitest.config.ts', ...process.argv.slice(2)]
process.exitCode = run(words, variables) ? 0 : 1
