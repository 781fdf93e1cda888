// @ts-nocheck: this runs against whichever Mocha the project uses.
'use strict'
const { describe, leaveEnvironment, newJournal, openJournal, safely } = require('./journal.cjs')

function record(runner, journal) {
  // A test that has passed can still fail, by calling `done` twice.
  const results = new Map()
  const record = (status) => (test, error) => {
    const message = status === 'failed' ? describe(error) : ''
    if (test.type === 'hook' || !test.file) {
      if (status === 'failed')
        return journal.broken(test.file ?? test.ctx?.currentTest?.file, `${test.title}\n${message}`)
    }
    results.set(test, [test.titlePath(), test.file, status, message])
  }
  const flush = () => {
    for (const result of results.values()) journal.test(...result)
    results.clear()
  }
  runner.on('pass', safely(record('passed')))
  runner.on('fail', safely(record('failed')))
  runner.on('pending', safely(record('skipped')))
  runner.once('end', () => {
    flush()
    journal.end()
  })
  process.on('exit', flush)
}

/** Mocha takes one reporter, so this listens to its runner. Only the first Mocha is the command's own. */
exports.hook = (root) => {
  const loaded = require(root)
  const { prototype } = loaded.prototype ? loaded : loaded.default
  const { ui, loadFilesAsync, run } = prototype
  let own, journal, loading
  let began = false

  // The constructor calls this. The process may instead only start another with Node's flags.
  prototype.ui = function (...args) {
    if (!own) {
      own = this
      safely(() => {
        leaveEnvironment()
        journal = openJournal(newJournal('mocha'))
        process.on('exit', () => began || journal.end())
      })()
    }
    return ui.apply(this, args)
  }
  prototype.loadFilesAsync = async function (...args) {
    if (this !== own || !journal) return loadFilesAsync.apply(this, args)
    began = true
    this.suite.on('pre-require', (_context, file) => (loading = file))
    try {
      return await loadFilesAsync.apply(this, args)
    } catch (error) {
      journal.broken(loading, describe(error))
      journal.end()
      throw error
    }
  }
  prototype.run = function (...args) {
    began = true
    const runner = run.apply(this, args)
    if (this === own && journal) safely(record)(runner, journal)
    return runner
  }
}
