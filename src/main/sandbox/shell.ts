import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { homedir } from 'node:os'
import path from 'node:path'
import { newId, TerminalId, type ThreadId } from '../../shared/ids.ts'
import { platform } from './platform/platform.ts'
import { startInTerminal, type Size } from './process.ts'
import type { Sandbox } from './sandbox.ts'
import { Terminal } from './terminal.ts'

/** The user's own shell, which is theirs and so outside the sandbox. */
export async function openShell(
  { environment, terminals }: Pick<Sandbox, 'environment' | 'terminals'>,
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
  const { Mirror } = await import('./mirror.ts')
  terminals.add(
    await Terminal.start({
      id,
      threadId,
      kind: 'shell',
      title,
      tag: id,
      mirror: new Mirror(size),
      start: (onOutput) => startInTerminal(launch, size, onOutput),
    }),
  )
  return id
}

/** Starts a program of the user's that has a window of its own, and outlives Warrant. */
export async function launchDetached({ environment }: Pick<Sandbox, 'environment'>, argv: string[]): Promise<void> {
  const [file = '', ...args] = platform.userProgram(argv)
  const child = spawn(file, args, { cwd: homedir(), env: environment, detached: true, stdio: 'ignore' })
  await once(child, 'spawn')
  child.unref()
}
