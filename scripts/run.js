import { spawnSync } from 'node:child_process'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

/**
 * Says what it will run, runs it in the project's folder, and tells whether it succeeded.
 * The project's tools and this Node come first on the command's PATH; this process's own is left alone.
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} [variables]
 */
export function run(words, variables = {}) {
  const [program = '', ...args] = words
  console.error(`\n$ ${words.join(' ')}`)
  const PATH = [join(root, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter)
  const { status, signal, error } = spawnSync(program, args, {
    cwd: root,
    env: { ...process.env, PATH, ...variables },
    stdio: 'inherit',
    // On Windows, npm and the tools are batch files.
    shell: process.platform === 'win32',
  })
  if (error) console.error(`${program} could not be started: ${error.message}`)
  if (signal === 'SIGINT') process.exit(130)
  return status === 0
}

/** @param {string} name one of the scripts in package.json */
export const runScript = (name) => run(['npm', 'run', '--silent', name])

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(`\n${message}`)
  process.exit(1)
}
