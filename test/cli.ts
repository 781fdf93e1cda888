import { spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { onTestFinished } from 'vitest'

export const BIN = path.join(import.meta.dirname, '../bin/warrant.js')

/** Starts the built command in a scratch project. */
export function startCli(files, args, { cwd = '.', env = {}, input = '' } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd: files.at(cwd), env: { ...files.env, ...env } })
  onTestFinished(() => void child.kill('SIGKILL'))
  const printed = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text))
  child.stdin.on('error', () => {}).end(input)
  const done = once(child, 'close').then(([code]) => {
    const lines = printed.stdout.split('\n').slice(0, -1)
    return { code, ...printed, events: args.includes('--json') ? lines.map((line) => JSON.parse(line)) : [] }
  })
  return { child, printed, done }
}

export const runCli = (files, args, options?) => startCli(files, args, options).done
