import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { homedir } from 'node:os'
import path from 'node:path'
import { newId, TerminalId, type ThreadId } from '../../shared/ids.ts'
import type { Environment } from '../system/environment.ts'
import { platform } from '../system/platform/current.ts'
import { startInTerminal, type Size } from '../system/process.ts'
import { Terminal } from './terminal.ts'
import type { Terminals } from './terminals.ts'

/** The user's own shell, which is theirs and so outside the sandbox. */
export async function openShell(
  { environment, terminals }: { environment: Environment; terminals: Terminals },
  threadId: ThreadId,
  cwd: string,
  size: Size,
  /** A program of the user's choosing, such as their editor, to run instead. */
  instead?: string[],
): Promise<TerminalId> {
  const { shell, argv } = instead
    ? { shell: instead[0] ?? '', argv: platform.userProgram(instead) }
    : platform.userShell(environment)
  const launch = { argv, cwd, env: { ...environment, COLORTERM: 'truecolor' }, tty: true }
  const id = newId(TerminalId)
  const title = path.basename(shell)
  const { HeadlessTerminal } = await import('./headless-terminal.ts')
  const about = { id, threadId, kind: 'shell', title, tag: id, headless: new HeadlessTerminal(size) } as const
  terminals.add(await Terminal.start(about, (onOutput) => startInTerminal(launch, size, onOutput)))
  return id
}

/** Starts a program of the user's that has a window of its own, and outlives Warrant. */
export async function launchDetached({ environment }: { environment: Environment }, argv: string[]): Promise<void> {
  const [file = '', ...args] = platform.userProgram(argv)
  const child = spawn(file, args, { cwd: homedir(), env: environment, detached: true, stdio: 'ignore' })
  await once(child, 'spawn')
  child.unref()
}
