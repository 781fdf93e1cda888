// @ts-nocheck: this runs against whichever Vitest the project uses.
'use strict'
const { existsSync } = require('node:fs')
const Module = require('node:module')
const { pathToFileURL } = require('node:url')
const { describe, leaveEnvironment, newResultLog, openResultLog, safely, sayWatching } = require('./result_log.cjs')

const RUNS_NO_TESTS = /^(-h|--help|-v|--version|--clearCache|--list-?[tT]ags.*)$/
const OTHER_COMMANDS = /^(list|bench|init|complete|doctor)$/

const messageOf = (errors = []) =>
  errors.map((error) => [describe(error), error?.diff].filter(Boolean).join('\n')).join('\n')

function recordTask(resultLog, file, task, names, broken) {
  const { state, errors } = task.result ?? {}
  if (task.tasks) {
    const failed = state === 'fail' && errors?.length > 0
    if (failed) resultLog.broken(file, messageOf(errors))
    for (const inner of task.tasks) recordTask(resultLog, file, inner, [...names, inner.name], broken || failed)
  } else if (state === 'fail') resultLog.test(names, file, 'failed', messageOf(errors))
  else if (state === 'pass') resultLog.test(names, file, task.fails ? 'skipped' : 'passed')
  // Vitest also calls a test skipped that a failed hook kept from running.
  else if (broken) return
  else if (state === 'skip' || task.mode === 'skip' || task.mode === 'todo') resultLog.test(names, file, 'skipped')
  else resultLog.end(false)
}

function reporter(vitest, resultLog) {
  let stage = 'searching'
  const begin = () => stage === 'searching' && (stage = 'running')
  const finish = safely(() => {
    if (stage === 'done') return
    stage = 'done'
    for (const file of vitest.state.getFiles())
      recordTask(resultLog, file.filepath, file, file.projectName ? [file.projectName] : [], false)
    for (const error of vitest.state.getUnhandledErrors()) resultLog.broken(error?.VITEST_TEST_PATH, messageOf([error]))
    resultLog.end()
  })
  // Before version 3, no reporter hears that there were no test files.
  process.on('exit', () => stage === 'searching' && resultLog.end())
  const onWatcherStart = safely(() => sayWatching('Vitest'))
  return { onPathsCollected: begin, onTestRunStart: begin, onFinished: finish, onTestRunEnd: finish, onWatcherStart }
}

/** `--reporter` would replace the project's reporters. So ours joins when one of Vitest's own classes meets Vitest. */
async function join(root, resultLog) {
  let joined = false
  const attach = safely((vitest) => {
    if (joined) return
    joined = true
    vitest.reporters.push(reporter(vitest, resultLog))
  })
  const files = ['node', 'reporters'].map((name) => `${root}/dist/${name}.js`).filter(existsSync)
  for (const file of files) {
    const exported = await import(pathToFileURL(file).href)
    for (const [name, value] of Object.entries(exported)) {
      const method = name === 'BaseSequencer' ? 'sort' : name.endsWith('Reporter') ? 'onInit' : null
      const original = method && value?.prototype?.[method]
      if (!original) continue
      value.prototype[method] = function (...args) {
        attach(method === 'sort' ? this.ctx : args[0])
        return original.apply(this, args)
      }
    }
    if (exported.DefaultReporter) return
  }
}

exports.hook = (root) => {
  const words = process.argv.slice(2)
  if (OTHER_COMMANDS.test(words[0]) || words.some((word) => RUNS_NO_TESTS.test(word))) return
  leaveEnvironment()
  const resultLog = openResultLog(newResultLog('vitest'))
  // Later versions do not watch without a terminal.
  const asked = words.some((word) => /^(run|watch|dev|-w|--(no-)?watch.*|--run|--)$/.test(word))
  if (!asked && parseInt(require(`${root}/package.json`).version) < 3) process.argv.push('--run')
  const { runMain } = Module
  Module.runMain = (...args) => {
    const run = () => runMain(...args)
    void join(root, resultLog).then(run, run)
  }
}
