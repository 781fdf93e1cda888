import { onTestFinished } from 'vitest'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { Commands } from '../src/main/sandbox/commands.ts'
import { Sandbox } from '../src/main/sandbox/sandbox.ts'
import { platform } from '../src/main/system/platform/current.ts'
import { backend as usual } from './backend.ts'
import { scratch } from './scratch.ts'

export const onLinux = process.platform === 'linux'
export const NEVER = new AbortController().signal

/** Prints the name of each attempt that succeeds. */
export const whichSucceed = (attempts: Record<string, string>) =>
  Object.entries(attempts)
    .map(([name, command]) => `(${command}) >/dev/null 2>&1 && echo ${name}`)
    .join('\n')

/** Has processes started, found and ended in another system's way, until the test ends. */
export function runAsOn(other) {
  const own = { ...platform }
  Object.assign(platform, other)
  onTestFinished(() => void Object.assign(platform, own))
}

/** A thread's commands in the real sandbox, with no engine or model. Change `grants` to change what they may touch. */
export function openCommands({ files = scratch(), backend = usual, allowsHosts = false } = {}) {
  const warrantHome = new WarrantHome(files.env)
  const sandbox = new Sandbox(warrantHome, files.env, backend)
  onTestFinished(() => sandbox.close())
  const grants = [{ path: files.project, access: 'write' }]
  const cache = warrantHome.cache('project')
  let session = 0

  function newThread() {
    const commands = new Commands(sandbox, {
      threadId: crypto.randomUUID(),
      cache,
      grants: () => [...grants],
      untrusted: () => grants.map((grant) => grant.path),
      keyNames: () => [],
      authorize: async () => allowsHosts,
    })
    onTestFinished(() => commands.close())
    // As in a turn, the sandbox stays open from one command to the next.
    void commands.keepingSandbox(() => new Promise(() => {}))
    const start = (text, request = {}) =>
      commands.start({
        ...{ terminalId: `t${++session}`, session, text, tty: false, byRule: false, timeoutMs: null },
        ...{ cwd: request.view?.root ?? grants[0]?.path, sandboxed: backend !== null, signal: NEVER, onOutput() {} },
        ...request,
      })
    async function finish(text, request?) {
      const command = await start(text, request)
      const { code } = await command.exited
      const output = command.terminal.scrollback
      return { command, code, output, obstacle: commands.threadSandbox.obstacleOf(command, output, code) }
    }
    /** Leaves a command running, once it has printed `ready`. */
    async function leaveRunning(text, request = {}) {
      const ready = Promise.withResolvers<void>()
      const onOutput = (printed) => printed.includes('ready') && ready.resolve()
      return (await Promise.all([start(text, { ...request, onOutput }), ready.promise]))[0]
    }
    return {
      commands,
      start,
      finish,
      leaveRunning,
      run: async (text, request?) => (await finish(text, request)).output,
    }
  }

  const grant = (name, access) => grants.push({ path: files.at(name), access })
  return { files, warrantHome, sandbox, grants, grant, cache, newThread, ...newThread() }
}
