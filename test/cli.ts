import { spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { Readable } from 'node:stream'
import { format } from 'node:util'
import { onTestFinished, vi } from 'vitest'
import { runProgram } from '../src/main/cli/program.ts'
import { QUIT_SIGNALS } from '../src/main/cli/signals.ts'

export const BIN = path.join(import.meta.dirname, '../bin/warrant.js')

function outcomeOf(args, code, printed) {
  const lines = printed.stdout.split('\n').slice(0, -1)
  return { code, ...printed, events: args.includes('--json') ? lines.map((line) => JSON.parse(line)) : [] }
}

/** Starts the built command in a scratch project. */
export function startCli(files, args, { cwd = '.', env = {}, input = '' } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd: files.at(cwd), env: { ...files.env, ...env } })
  onTestFinished(() => void child.kill('SIGKILL'))
  const printed = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text))
  child.stdin.on('error', () => {}).end(input)
  const done = once(child, 'close').then(([code]) => outcomeOf(args, code, printed))
  return { child, printed, done }
}

export const runCli = (files, args, options?) => startCli(files, args, options).done

/**
 * Runs a command in the test's own process, which spares starting Node and loading the engine. One at a time, and
 * only where the process is not the point: for pipes and signals there is `runCli`. `input` is the prompt.
 */
export async function runHere(files, args, { cwd = '.', env = {}, input = null } = {}) {
  const before = {
    env: process.env,
    cwd: process.cwd(),
    listeners: QUIT_SIGNALS.flatMap((name) => process.listeners(name)),
  }
  const printed = { stdout: '', stderr: '' }
  const stdin = Object.assign(Readable.from(input ? [input] : []), { isTTY: !input })
  const spies = [
    vi.spyOn(process, 'stdin', 'get').mockReturnValue(stdin),
    vi.spyOn(process.stdout, 'write').mockImplementation((text) => Boolean((printed.stdout += text))),
    vi.spyOn(console, 'log').mockImplementation((...parts) => (printed.stdout += `${format(...parts)}\n`)),
    vi.spyOn(console, 'error').mockImplementation((...parts) => (printed.stderr += `${format(...parts)}\n`)),
  ]
  process.env = { ...files.env, ...env }
  process.chdir(files.at(cwd))
  try {
    await runProgram(args)
    return outcomeOf(args, process.exitCode, printed)
  } finally {
    Object.assign(process, { env: before.env, exitCode: undefined }).chdir(before.cwd)
    for (const spy of spies) spy.mockRestore()
    for (const name of QUIT_SIGNALS)
      for (const added of process.listeners(name)) if (!before.listeners.includes(added)) process.off(name, added)
  }
}
