import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../environment.ts'
import { type Launch, COMMAND_TTY_SIZE, started, startInTerminal, type OnOutput, type Process } from '../process.ts'
import { within } from '../waiting.ts'
import type { Platform } from './platform.ts'
import { familyOf, ofCommand, type ProcessEntry } from './table.ts'
import { findInGitForWindows, firstInstalled } from './windows-programs.ts'

const NO_BASH =
  'Commands need the bash of Git for Windows, which is not in its usual folders. ' +
  'Install it from https://git-scm.com/download/win or with: winget install Git.Git'

// The text comes in a variable: on a command line Git's bash halves backslashes, and would not run what was approved.
const RUN_TEXT =
  'exec 2>&1; echo $$ >"$WARRANT_GROUP_FILE"; set -- "$WARRANT_TEXT"; unset WARRANT_TEXT WARRANT_GROUP_FILE; eval "set --; $1"'

/** How long output may trail the exit, when a background child keeps the pipe open. */
const TRAILING_MS = 250

/** A state letter, if any, then PID, PPID, PGID and WINPID. */
const GIT_PS_ROW = /^[A-Z]? *\d+ +\d+ +(\d+) +(\d+) /gm

/** A failure only means that a process has ended, or cannot be ended. */
const run = (file: string | null, ...args: string[]): Promise<string> =>
  new Promise((resolve) => {
    if (file) execFile(file, args, { windowsHide: true, timeout: 20_000 }, (_error, stdout) => resolve(stdout))
    else resolve('')
  })

async function startWithPipes({ argv, cwd, env }: Launch, onOutput: OnOutput): Promise<Process> {
  const [file = '', ...args] = argv
  const child = spawn(file, args, { cwd, env, windowsHide: true, stdio: ['ignore', 'pipe', 'pipe'] })
  const streams = [child.stdout, child.stderr]
  for (const stream of streams) stream.setEncoding('utf8').on('data', onOutput)
  const closed = Promise.allSettled(streams.map((stream) => once(stream, 'close')))
  const { pid, exited } = await started(child)
  return {
    pid,
    exited: exited.finally(() => within(TRAILING_MS, closed)),
    tty: null,
    release: () => streams.forEach((stream) => stream.destroy()),
  }
}

/** `system` names the system's folders. */
export function windows(system: Environment): Platform {
  /** By the id of each command's first process. */
  const commands = new Map<number, { groupFile: string; running: boolean }>()

  /** Git's bash breaks Windows' chain of parents each time it starts a script, but its own ps knows the groups. */
  async function listProcesses(): Promise<ProcessEntry[]> {
    const known = [...commands].map(([leader, command]) => ({ leader, command, ended: !command.running }))
    const rows = [...(await run(findInGitForWindows('ps', system))).matchAll(GIT_PS_ROW)]
    const entries = known.map(async ({ leader, command, ended }) => {
      const group = (await readFile(command.groupFile, 'utf8').catch(() => '')).trim()
      const pids = rows.filter((row) => row[1] === group).map((row) => Number(row[2]))
      if (command.running) pids.push(leader)
      if (ended && pids.length === 0 && commands.get(leader) === command) commands.delete(leader)
      return pids.map((pid) => ({ pid, parent: 0, session: leader, tag: null }))
    })
    return (await Promise.all(entries)).flat()
  }

  async function taskkill(pids: number[]): Promise<void> {
    if (pids.length === 0) return
    const file = firstInstalled(system, [['SystemRoot', 'System32/taskkill.exe']])
    await run(file, '/F', '/T', ...pids.flatMap((pid) => ['/PID', String(pid)]))
  }

  return {
    table: { listProcesses, listeningPorts: async () => [] },
    temporaryRoot: tmpdir,

    unconfined(text, place) {
      const bash = findInGitForWindows('bash', system)
      if (!bash) throw new Refusal(NO_BASH)
      return { ...place, argv: [bash, '--norc', '-c', RUN_TEXT, 'bash'], env: { ...place.env, WARRANT_TEXT: text } }
    },

    async startCommand(plain, { folder }, onOutput) {
      const command = { groupFile: path.join(folder, `group-${crypto.randomUUID()}`), running: true }
      const launch = { ...plain, env: { ...plain.env, WARRANT_GROUP_FILE: command.groupFile } }
      const child = await (launch.tty
        ? startInTerminal(launch, COMMAND_TTY_SIZE, onOutput)
        : startWithPipes(launch, onOutput))
      commands.set(child.pid, command)
      void child.exited.then(() => (command.running = false))
      return child
    },

    endCommand: async (leader, tag) => taskkill(familyOf(await listProcesses(), ofCommand(leader, tag))),

    userProgram: (argv) => argv,

    userShell() {
      const shell = firstInstalled(system, [
        ['ProgramFiles', 'PowerShell/7/pwsh.exe'],
        ['SystemRoot', 'System32/WindowsPowerShell/v1.0/powershell.exe'],
        ['COMSPEC'],
      ])
      if (!shell) throw new Refusal('There is no shell to open: PowerShell is missing, and COMSPEC names no program.')
      return { shell, argv: [shell] }
    },

    endShell: ({ pid }) => taskkill([pid]),
    startReaper: () => null,
  }
}
