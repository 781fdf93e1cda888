// @ts-nocheck: this runs against whichever Jest the project uses.
'use strict'
const shared = require('./result_log.cjs')
const { describe, leaveEnvironment, newResultLog, openResultLog, safely, sayWatching } = shared

/** The run that is under way. */
let run = null

module.exports = class Reporter {
  constructor() {
    run.began = true
  }

  onTestResult({ context }, result) {
    safely(() => {
      const { testFilePath, testResults, testExecError, failureMessage } = result
      const project = run.projects > 1 ? [context.config.displayName?.name].filter(Boolean) : []
      for (const { ancestorTitles, title, status, failing, failureMessages } of testResults) {
        const told = status === 'failed' ? status : status === 'passed' && !failing ? status : 'skipped'
        run.resultLog.test([...project, ...ancestorTitles, title], testFilePath, told, failureMessages.join('\n'))
      }
      if (testExecError) run.resultLog.broken(testFilePath, failureMessage || describe(testExecError))
    })()
  }

  onRunComplete() {
    run.resultLog.end()
  }

  getLastError() {}
}

/** `--reporters` would replace the project's reporters, so ours is added to the finished configuration. */
module.exports.hook = safely((jestConfig) => {
  const { readConfigs } = jestConfig
  if (shared.taken) return
  const begin = safely(() => {
    shared.taken = true
    leaveEnvironment()
    run = { resultLog: openResultLog(newResultLog('jest')), began: false }
  })
  jestConfig.readConfigs = async (argv, ...rest) => {
    if (shared.taken || argv.listTests || argv.showConfig || argv.clearCache) return readConfigs(argv, ...rest)
    begin()
    const read = await readConfigs(argv, ...rest)
    if (!run) return read
    const { reporters, watch, watchAll, globalSetup } = read.globalConfig
    run.projects = read.configs.length
    if (watch || watchAll) safely(sayWatching)('Jest')
    // No reporter hears that there were no test files, nor that the global set-up failed.
    process.on('exit', (code) => run.began || (globalSetup && code) || run.resultLog.end())
    const all = [...(reporters ?? [['default', {}]]), [__filename, {}]]
    return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, reporters: all }) }
  }
})
