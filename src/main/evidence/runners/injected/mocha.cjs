// @ts-nocheck: this runs against whichever Mocha the project uses.
'use strict'
const { describe, leaveEnvironment, newResultLog, openResultLog, safely } = require('./result_log.cjs')

function record(runner, resultLog) {
  // A test that has passed can still fail, by calling `done` twice.
  const results = new Map()
  const record = (status) => (test, error) => {
    const message = status === 'failed' ? describe(error) : ''
    if (test.type === 'hook' || !test.file) {
      if (status === 'failed')
        return resultLog.broken(test.file ?? test.ctx?.currentTest?.file, `${test.title}\n${message}`)
    }
    results.set(test, [test.titlePath(), test.file, status, message])
  }
  const flush = () => {
    for (const result of results.values()) resultLog.test(...result)
    results.clear()
  }
  runner.on('pass', safely(record('passed')))
  runner.on('fail', safely(record('failed')))
  runner.on('pending', safely(record('skipped')))
  runner.once('end', () => {
    flush()
    resultLog.end()
  })
  process.on('exit', flush)
}

/** Mocha takes one reporter, so this listens to its runner. Only the first Mocha is the command's own. */
exports.hook = (root) => {
  const loaded = require(root)
  const { prototype } = loaded.prototype ? loaded : loaded.default
  const { ui, loadFilesAsync, run } = prototype
  let own, resultLog, loading
  let began = false

  // The constructor calls this. The process may instead only start another with Node's flags.
  prototype.ui = function (...args) {
    if (!own) {
      own = this
      safely(() => {
        leaveEnvironment()
        resultLog = openResultLog(newResultLog('mocha'))
        process.on('exit', () => began || resultLog.end())
      })()
    }
    return ui.apply(this, args)
  }
  prototype.loadFilesAsync = async function (...args) {
    if (this !== own || !resultLog) return loadFilesAsync.apply(this, args)
    began = true
    this.suite.on('pre-require', (_context, file) => (loading = file))
    try {
      return await loadFilesAsync.apply(this, args)
    } catch (error) {
      resultLog.broken(loading, describe(error))
      resultLog.end()
      throw error
    }
  }
  prototype.run = function (...args) {
    began = true
    const runner = run.apply(this, args)
    if (this === own && resultLog) safely(record)(runner, resultLog)
    return runner
  }
}
