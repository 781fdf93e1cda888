import path from 'node:path'
import { newId, TerminalId, type ThreadId } from '../../shared/ids.ts'
import { platform } from './platform/platform.ts'
import { startInTerminal, type Size } from './process.ts'
import type { Sandbox } from './sandbox.ts'
import { Terminal } from './terminal.ts'

/** The user's own shell, which is theirs and so outside the sandbox. */
export async function openShell(
  { environment, terminals }: Sandbox,
  threadId: ThreadId,
  cwd: string,
  size: Size,
): Promise<TerminalId> {
  const { shell, argv } = platform.userShell(environment)
  const launch = { argv, cwd, env: { ...environment, COLORTERM: 'truecolor' }, tty: true }
  const id = newId(TerminalId)
  const title = path.basename(shell)
  terminals.add(
    await Terminal.start({
      id,
      threadId,
      kind: 'shell',
      title,
      tag: id,
      start: (onOutput) => startInTerminal(launch, size, onOutput),
    }),
  )
  return id
}
