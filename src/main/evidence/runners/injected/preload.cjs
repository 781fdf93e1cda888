// @ts-nocheck: this runs before every Node program of a command, in whichever Node the project uses.
'use strict'
const fs = require('node:fs')
const Module = require('node:module')
const path = require('node:path')

const WATCHES_UNASKED = /\/(react-scripts|react-app-rewired|craco(\/dist)?)\/scripts\/test(\.js)?$/

function entryPoint() {
  try {
    return fs.realpathSync(process.argv[1]).replace(/\\/g, '/')
  } catch {
    return process.argv[1] || ''
  }
}

/** Many programs start Jest, so it is known by what it loads. */
function awaitJest() {
  const load = Module._load
  Module._load = function (request, parent) {
    const loaded = load.apply(this, arguments)
    if (request === 'jest-config' && /@jest[\\/]core[\\/]/.test(parent?.filename)) require('./jest.cjs').hook(loaded)
    return loaded
  }
}

function start() {
  const entry = entryPoint()
  if (process.env.NODE_TEST_CONTEXT) return require('./node-test.cjs').hookChild()
  // The shim took itself off the PATH to find Node.
  const shim = path.join(__dirname, '..', 'shims', 'node')
  const { PATH } = process.env
  if (PATH && process.platform !== 'win32' && !PATH.includes(shim)) process.env.PATH = `${shim}:${PATH}`
  const triggers = fs.readFileSync(path.join(__dirname, '..', 'triggers'), 'utf8')
  for (const [, kind, program] of triggers.matchAll(/^node (\S+) (.*)$/gm)) {
    const found = new RegExp(program).exec(entry)
    if (found) return require(`./${kind}.cjs`).hook(found[1])
  }
  if (WATCHES_UNASKED.test(entry) && !process.argv.some((word) => word.startsWith('--watch')))
    process.argv.push('--watchAll=false')
  awaitJest()
  require('./node-test.cjs').hook()
}

try {
  if (require('node:worker_threads').isMainThread) start()
} catch {
  // A run that cannot be recorded must still run.
}
