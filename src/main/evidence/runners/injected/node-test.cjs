// @ts-nocheck: this runs in whichever Node the project uses.
'use strict'
const { readFileSync } = require('node:fs')
const paths = require('node:path')
const { Readable } = require('node:stream')
const { fileURLToPath } = require('node:url')
const shared = require('./journal.cjs')
const { describe, leaveEnvironment, newJournal, openJournal, safely, sayWatching } = shared

const JOURNAL = 'WARRANT_NODE_TEST_JOURNAL'
const MAX_STDERR_CHARS = 8000

/** Node refuses a second reporter beside one without a destination, so this listens to the stream that feeds them. */
function onTestStream(attach) {
  const inherited = Object.getPrototypeOf(Readable.prototype)
  function emit(type) {
    if (typeof type === 'string' && type.startsWith('test:') && this.constructor.name === 'TestsStream') {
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

function record(stream, journal) {
  const cwd = process.cwd()
  const names = []
  const stderr = new Map()
  const pathOf = (file) => file && (file.startsWith('file:') ? fileURLToPath(file) : paths.resolve(cwd, file))
  const finish = (passed) => (data) => {
    const { name, nesting, details, warrantEntry } = data
    const file = warrantEntry ?? pathOf(data.file)
    const error = details?.error
    const message = passed ? '' : describe(error?.cause ?? error)
    const marked = [data.skip, data.todo, data.expectFailure].some((mark) => mark !== undefined && mark !== false)
    const status = marked && (passed || data.todo !== undefined) ? 'skipped' : passed ? 'passed' : 'failed'
    if (nesting === 0 && !warrantEntry && paths.resolve(cwd, name) === (file ?? name)) {
      // Node reports a file as a test when it crashed or held no tests.
      const path = paths.resolve(cwd, name)
      const output = `${stderr.get(path) ?? ''}${message}`
      if (!usesNodeTest(path)) journal.test([paths.basename(path)], path, status, output)
      else if (!passed) journal.broken(path, output)
    } else if (details?.type !== 'suite') journal.test([...names.slice(0, nesting), name], file, status, message)
    else if (status === 'failed' && error?.failureType !== 'subtestsFailed') journal.broken(file, message)
  }
  const keepStderr = ({ file, message }) =>
    stderr.set(pathOf(file), `${stderr.get(pathOf(file)) ?? ''}${message}`.slice(-MAX_STDERR_CHARS))
  stream.on('test:start', ({ name, nesting }) => (names[nesting] = name))
  stream.on('test:stderr', safely(keepStderr))
  stream.on('test:pass', safely(finish(true)))
  stream.on('test:fail', safely(finish(false)))
  onEnd(stream, () => journal.end())
}

exports.hook = () => {
  const flag = (pattern) => process.execArgv.some((word) => pattern.test(word))
  const start = () => {
    shared.taken = true
    const path = newJournal('node-test')
    // A process for each file needs the preload too, and takes it out itself.
    if (flag(/^--test$/) && !flag(/isolation=none$|^none$/)) process.env[JOURNAL] = path
    else leaveEnvironment()
    return openJournal(path)
  }
  if (flag(/^--test$/) && flag(/^--watch/)) sayWatching('node:test')
  onTestStream((stream) => shared.taken || record(stream, start()))
}

/** In the process of one file, whose results reach the journal through its parent. */
exports.hookChild = () => {
  const path = process.env[JOURNAL]
  const entry = process.argv[1]
  delete process.env[JOURNAL]
  leaveEnvironment()
  if (!path) return
  onTestStream((stream) => {
    const journal = openJournal(path)
    let ended = false
    // Node names the file that called `test`, which may be a helper that many files share.
    for (const type of ['test:pass', 'test:fail']) stream.on(type, (data) => (data.warrantEntry = entry))
    onEnd(stream, () => (ended = true))
    process.on('exit', () => ended || journal.end(false))
  })
}
