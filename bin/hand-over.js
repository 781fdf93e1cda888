import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { findNode } from './find-node.js'

/** @type {NodeJS.Signals[]} */
const FORWARDED = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']

/**
 * Lets another Node run `args` in this process's stead, with the environment as it is.
 * @param {string} node
 * @param {string[]} args
 * @returns {Promise<never>}
 */
export async function handOver(node, args) {
  if (process.execve && process.platform !== 'win32') process.execve(node, [node, ...args], process.env)

  const lifeline = new URL('lifeline.js', import.meta.url).href
  const child = spawn(node, ['--import', lifeline, ...args], { stdio: ['inherit', 'inherit', 'inherit', 'ipc'] })
  for (const signal of FORWARDED) process.on(signal, () => child.kill(signal))
  await once(child, 'exit')
  const signal = child.signalCode
  if (signal) {
    process.removeAllListeners(signal)
    process.kill(process.pid, signal)
  }
  return process.exit(signal ? 128 + constants.signals[signal] : child.exitCode)
}

/** Runs this program again under a supported Node, or says which one to install. */
export async function rerunOnNewerNode() {
  try {
    await handOver(findNode(), process.argv.slice(1))
  } catch (error) {
    console.error(error instanceof Error ? error.message : error)
    process.exit(1)
  }
}
