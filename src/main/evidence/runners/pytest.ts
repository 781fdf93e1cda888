import { join } from 'node:path'
import { inPython } from './hooks.ts'
import hook from './injected/pytest.py?raw'
import { parseJunit, type JunitCase } from './junit-xml.ts'
import { cutOff, suiteFailure, type Reader, type Runner, type TestResult } from './runner.ts'

const STARTS = /^=+ test session starts =+$/
const ENDS = /^(=+ .*|\d+ (passed|failed|skipped|error).*|no tests ran) in [\d.]+s\b/
const OVERWRITTEN = 'pytest ran several times with its own PYTHONPATH, so only the last run was read.'

const hooked = inPython('pytest', hook, '_pytest.config')

export const pytest: Runner = {
  ...hooked,
  // For a command that replaces PYTHONPATH, where naming a plugin would crash pytest. The hook takes this out.
  options: (folder) => ({
    PYTEST_ADDOPTS: `-o junit_family=xunit1 ${JSON.stringify(`--junitxml=${join(folder, 'reports', 'pytest-xml.xml')}`)}`,
  }),
  reader,
}

function reader(): Reader {
  let [starts, ends] = [0, 0]
  return {
    hear(line) {
      if (STARTS.test(line)) starts++
      else if (ENDS.test(line)) ends++
    },
    async read(ended) {
      const reports = await hooked.reader().read(ended)
      for (const { cases, whole } of await ended.files.map('pytest-xml', parseJunit)) {
        const problem = Math.max(starts, ends) > reports.length + 1 ? OVERWRITTEN : null
        reports.push({ runner: 'pytest', tests: cases.map(resultOf), problem: whole ? problem : cutOff('pytest') })
      }
      const lost = starts > ends && reports.length === 0 && !ended.isRecognised
      return lost ? [{ runner: 'pytest', tests: [], problem: cutOff('pytest') }] : reports
    },
  }
}

function resultOf({ classname, name, file, status, message }: JunitCase): TestResult {
  if (classname === '' && status === 'failed') return suiteFailure(file, message)
  const module = file?.replace(/\.py$/, '').replace(/[\\/]/g, '.') ?? ''
  const classes = `${classname}.`.startsWith(`${module}.`) ? classname.slice(module.length) : classname
  return { name: [...classes.split('.').filter(Boolean), name].join('::'), file, status, message }
}
