import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { basename, delimiter, dirname, join } from 'node:path'
import type { Environment } from '../../system/environment.ts'
import finder from './injected/finder.py?raw'
import nodeResultLog from './injected/result_log.cjs?raw'
import pythonResultLog from './injected/result_log.py?raw'
import nodeShim from './injected/node.sh?raw'
import preload from './injected/preload.cjs?raw'
import pythonShim from './injected/python.sh?raw'
import shimBasics from './injected/shim.sh?raw'
import sitecustomize from './injected/sitecustomize.py?raw'
import { runners } from './runners.ts'

const SCRIPTS = Object.entries({
  'shim.sh': shimBasics,
  'shims/node/node': nodeShim,
  'node_modules/preload.cjs': preload,
  'node_modules/result_log.cjs': nodeResultLog,
  'shims/python/python': pythonShim,
  'shims/python3/python3': pythonShim,
  'python/sitecustomize.py': sitecustomize,
  'finder.py': finder,
  'result_log.py': pythonResultLog,
  triggers: runners.map(({ trigger }) => (trigger ? `${trigger}\n` : '')).join(''),
}).concat(runners.flatMap(({ scripts = {} }) => Object.entries(scripts)))
const NAMES = SCRIPTS.map(([name]) => name)

/** A shim for a program that is missing would make it seem installed. */
function withShims(path: string | undefined, folder: string): Environment {
  const has = (program: string) => path?.split(delimiter).some((entry) => existsSync(join(entry, program)))
  if (process.platform === 'win32' || !has('bash')) return {}
  const shims = NAMES.filter((name) => name.startsWith('shims/') && has(basename(name)))
  return { PATH: [...shims.map((shim) => join(folder, dirname(shim))), path].join(delimiter) }
}

/** Fills a folder, which the command sees as `folderAs`. Returns what makes an environment lead to its scripts. */
export function inject(folder: string, folderAs: string): (env: Environment) => Environment {
  const options = Object.entries({
    NODE_OPTIONS: `--require ${JSON.stringify(join(folderAs, 'node_modules', 'preload.cjs'))}`,
  }).concat(runners.flatMap((runner) => Object.entries(runner.options?.(folderAs) ?? {})))
  for (const name of new Set(['reports', ...NAMES.map(dirname)])) mkdirSync(join(folder, name), { recursive: true })
  for (const [name, text] of SCRIPTS) writeFileSync(join(folder, name), text, { mode: 0o755 })
  // The hooks read this to take these words out again, so that what the tests start is left alone.
  writeFileSync(join(folder, 'options'), options.map(([name, words]) => `${name}=${words}\n`).join(''))
  return (env) => ({
    ...env,
    ...Object.fromEntries(options.map(([name, words]) => [name, env[name] ? `${env[name]} ${words}` : words])),
    ...withShims(env['PATH'], folderAs),
    PYTHONPATH: [join(folderAs, 'python'), env['PYTHONPATH']].filter(Boolean).join(delimiter),
  })
}
