import type { Handlers } from '../../shared/methods.ts'
import { openShell } from '../terminals/user-shell.ts'
import type { Engine } from './engine.ts'
import { realFolder } from './folders.ts'

/** The part of the table for the user's shells and the agent's running commands. */
export function terminalHandlers({ store, threads, sandbox }: Engine) {
  return {
    'terminal/open': async ({ threadId, ...size }) =>
      openShell(sandbox, threadId, await realFolder(store.threads.get(threadId).cwd), size),
    'terminal/write': ({ terminalId, data }) => sandbox.terminals.get(terminalId).write(data),
    'terminal/resize': ({ terminalId, ...size }) => sandbox.terminals.find(terminalId)?.resize(size),
    async 'terminal/close'({ terminalId }) {
      await sandbox.terminals.find(terminalId)?.kill()
      await sandbox.terminals.scanProcesses()
    },
    'port/expose': ({ terminalId, port }) =>
      threads.runtime(sandbox.terminals.get(terminalId).threadId).expose(terminalId, port),
  } satisfies Partial<Handlers>
}
