import { delimiter, join } from 'node:path'
import finder from './injected/finder.py?raw'
import journal from './injected/journal.py?raw'
import hook from './injected/pytest_hook.py?raw'
import shim from './injected/python.sh?raw'
import startup from './injected/sitecustomize.py?raw'
import { journalReader } from './journal.ts'
import { parseJunit, type JunitCase } from './junit-xml.ts'
import type { TestResult } from './result.ts'
import { cutOff, suiteFailure, type Reader, type Runner } from './runner.ts'

const STARTS = /^=+ test session starts =+$/
const ENDS = /^(=+ .*|\d+ (passed|failed|skipped|error).*|no tests ran) in [\d.]+s\b/

/** Its `sitecustomize` also starts the hook of unittest. */
export const pytest: Runner = {
  scripts: {
    'python/sitecustomize.py': startup,
    'finder.py': finder,
    'journal.py': journal,
    'pytest_hook.py': hook,
    'shims/python/python': shim,
    'shims/python3/python3': shim,
  },
  // For a command that replaces PYTHONPATH, where naming a plugin would crash pytest. The hook takes this out.
  options: (folder) => ({
    PYTEST_ADDOPTS: `-o junit_family=xunit1 ${JSON.stringify(`--junitxml=${join(folder, 'reports', 'pytest-xml.xml')}`)}`,
  }),
  environment: (env, folder) => ({
    ...env,
    PYTHONPATH: [join(folder, 'python'), env['PYTHONPATH']].filter(Boolean).join(delimiter),
  }),
  reader,
}

function reader(): Reader {
  let starts = 0
  let ends = 0
  return {
    hear(line) {
      if (STARTS.test(line)) starts++
      else if (ENDS.test(line)) ends++
    },
    async read(run) {
      const found = await journalReader('pytest', 'pytest').read(run)
      for await (const text of run.files.of('pytest-xml')) {
        const { cases, whole } = await parseJunit(text)
        const overwritten = Math.max(starts, ends) > found.length + 1
        const problem = overwritten
          ? 'pytest ran several times with its own PYTHONPATH, so only the last run was read.'
          : null
        found.push({ runner: 'pytest', tests: cases.map(resultOf), problem: whole ? problem : cutOff('pytest') })
      }
      const lost = starts > ends && found.length + run.recognised.length === 0
      return lost ? [{ runner: 'pytest', tests: [], problem: cutOff('pytest') }] : found
    },
  }
}

function resultOf({ classname, name, file, status, message }: JunitCase): TestResult {
  if (classname === '' && status === 'failed') return suiteFailure(file, message)
  const module = file?.replace(/\.py$/, '').replace(/[\\/]/g, '.') ?? ''
  const classes = `${classname}.`.startsWith(`${module}.`) ? classname.slice(module.length) : classname
  return { name: [...classes.split('.').filter(Boolean), name].join('::'), file, status, message }
}
