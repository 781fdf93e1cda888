import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { openSync, readFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

/**
 * The project's tools and this Node come first on a command's PATH; this process's own is left alone.
 * @param {NodeJS.ProcessEnv} variables
 */
function optionsWith(variables) {
  const PATH = [join(root, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter)
  // On Windows, npm and the tools are batch files.
  return { cwd: root, env: { ...process.env, PATH, ...variables }, shell: process.platform === 'win32' }
}

/**
 * Starts a command in the background. The returned function waits for it, shows what it printed, and tells whether it
 * succeeded.
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} variables
 * @param {string} log the file that holds its output meanwhile
 */
export function start(words, variables, log) {
  const [program = '', ...args] = words
  const output = openSync(log, 'a')
  const child = spawn(program, args, { ...optionsWith(variables), stdio: ['ignore', output, output] })
  const succeeded = once(child, 'exit').then(
    ([status]) => status === 0,
    (error) => (console.error(`${program} could not be started: ${error.message}`), false),
  )
  return () => {
    console.error(`\n$ ${words.join(' ')}`)
    return succeeded.finally(() => console.log(readFileSync(log, 'utf8')))
  }
}

/**
 * Says what it will run, runs it in the project's folder, and tells whether it succeeded.
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} [variables]
 */
export function run(words, variables = {}) {
  const [program = '', ...args] = words
  console.error(`\n$ ${words.join(' ')}`)
  const { status, signal, error } = spawnSync(program, args, { ...optionsWith(variables), stdio: 'inherit' })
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
