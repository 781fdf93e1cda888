// @ts-nocheck: this runs in whichever Node the project uses.
'use strict'
const { readFileSync } = require('node:fs')
const paths = require('node:path')
const { Readable } = require('node:stream')
const { fileURLToPath } = require('node:url')
const shared = require('./result_log.cjs')
const { describe, leaveEnvironment, newResultLog, openResultLog, safely, sayWatching } = shared

const RESULT_LOG = 'WARRANT_NODE_TEST_RESULT_LOG'
const MAX_STDERR_CHARS = 8000

/** Tests that a filter left out are queued on a second stream, to which nothing listens. */
function isReported(stream, type) {
  if (stream.constructor.name !== 'TestsStream') return false
  return !/queue$|complete$/.test(type) || stream.listenerCount('test:summary') + stream.listenerCount('test:fail') > 0
}

/** Node refuses a second reporter beside one without a destination, so this listens to the stream that feeds them. */
function onTestStream(attach) {
  const inherited = Object.getPrototypeOf(Readable.prototype)
  function emit(type) {
    if (typeof type === 'string' && type.startsWith('test:') && isReported(this, type)) {
      delete Readable.prototype.emit
      safely(attach)(this)
    }
    return inherited.emit.apply(this, arguments)
  }
  Object.defineProperty(Readable.prototype, 'emit', { value: emit, configurable: true, writable: true })
}

/** The run's duration is the last thing that every version reports. */
function onEnd(stream, act) {
  stream.on('test:diagnostic', ({ nesting, message }) => nesting === 0 && /^duration_ms \d/.test(message) && act())
}

function usesNodeTest(file) {
  try {
    return /['"]node:test['"]/.test(readFileSync(file, 'utf8'))
  } catch {
    return false
  }
}

function record(stream, resultLog) {
  const cwd = process.cwd()
  const names = []
  const stderr = new Map()
  // Tests that a failed hook or parent cancelled. Its error, which says why, comes after them.
  const cancelled = []
  const pathOf = (file) => file && (file.startsWith('file:') ? fileURLToPath(file) : paths.resolve(cwd, file))
  const finish = (passed) => (data) => {
    const { name, nesting, details, warrantEntry } = data
    const file = warrantEntry ?? pathOf(data.file)
    const error = details?.error
    const message = passed ? '' : describe(error?.cause ?? error)
    const marked = [data.skip, data.todo, data.expectFailure].some((mark) => mark !== undefined && mark !== false)
    const status = marked && (passed || data.todo !== undefined) ? 'skipped' : passed ? 'passed' : 'failed'
    const path = [...names.slice(0, nesting), name]
    const isSuite = details?.type === 'suite'
    if (nesting > 0 && status === 'failed' && error?.failureType === 'cancelledByParent')
      return isSuite || cancelled.push({ path, file, message })
    while (cancelled.at(-1)?.path.length > path.length) {
      const test = cancelled.pop()
      resultLog.test(test.path, test.file, 'failed', error?.failureType === 'hookFailed' ? message : test.message)
    }
    if (nesting === 0 && !warrantEntry && paths.resolve(cwd, name) === (file ?? name)) {
      // Node reports a file as a test when it crashed or held no tests.
      const script = paths.resolve(cwd, name)
      const output = `${stderr.get(script) ?? ''}${message}`
      if (!usesNodeTest(script)) resultLog.test([paths.basename(script)], script, status, output)
      else if (!passed) resultLog.broken(script, output)
    } else if (!isSuite) resultLog.test(path, file, status, message)
    else if (status === 'failed' && error?.failureType !== 'subtestsFailed') resultLog.broken(file, message)
  }
  const keepStderr = ({ file, message }) =>
    stderr.set(pathOf(file), `${stderr.get(pathOf(file)) ?? ''}${message}`.slice(-MAX_STDERR_CHARS))
  stream.on('test:start', ({ name, nesting }) => (names[nesting] = name))
  stream.on('test:stderr', safely(keepStderr))
  stream.on('test:pass', safely(finish(true)))
  stream.on('test:fail', safely(finish(false)))
  onEnd(stream, () => resultLog.end())
}

exports.hook = () => {
  const flag = (pattern) => process.execArgv.some((word) => pattern.test(word))
  const start = () => {
    shared.taken = true
    const path = newResultLog('node-test')
    // A process for each file needs the preload too, and takes it out itself.
    if (flag(/^--test$/) && !flag(/isolation=none$|^none$/)) process.env[RESULT_LOG] = path
    else leaveEnvironment()
    return openResultLog(path)
  }
  if (flag(/^--test$/) && flag(/^--watch/)) sayWatching('node:test')
  onTestStream((stream) => shared.taken || record(stream, start()))
}

/** In the process of one file, whose results reach the result log through its parent. */
exports.hookChild = () => {
  const path = process.env[RESULT_LOG]
  const entry = process.argv[1]
  delete process.env[RESULT_LOG]
  leaveEnvironment()
  if (!path) return
  onTestStream((stream) => {
    const resultLog = openResultLog(path)
    let ended = false
    // Node names the file that called `test`, which may be a helper that many files share.
    for (const type of ['test:pass', 'test:fail']) stream.on(type, (data) => (data.warrantEntry = entry))
    onEnd(stream, () => (ended = true))
    process.on('exit', () => ended || resultLog.end(false))
  })
}
