import { spawn } from 'node:child_process'
import { closeSync } from 'node:fs'
import { killTree, signal } from '../kill-tree.ts'
import type { Pipes } from '../pipes.ts'
import {
  COMMAND_TTY_SIZE,
  listenTo,
  started,
  startInTerminal,
  type Launch,
  type OnOutput,
  type Process,
} from '../process.ts'
import { bash, CLOSE_INHERITED, program, systemEnvironment, withoutInherited } from '../programs.ts'
import type { Platform } from './platform.ts'
import { ofCommand } from './table.ts'

interface Dialect extends Pick<Platform, 'table' | 'temporaryRoot'> {
  shellArguments: string[]
  /** A line of bash 3.2 that kills the processes whose tag starts with `$1`. */
  killTagged: string
}

/** A command's standard output and error share one pipe, which keeps their order, and it has no input. */
async function startPiped({ argv, cwd, env }: Launch, pipes: Pipes, onOutput: OnOutput): Promise<Process> {
  const [file = '', ...args] = argv
  const { read, write } = await pipes.take()
  try {
    const child = spawn(file, args, { cwd, env, detached: true, stdio: ['ignore', write, write] })
    return listenTo(read, await started(child), onOutput)
  } catch (error) {
    closeSync(read)
    throw error
  } finally {
    closeSync(write)
  }
}

/** What Linux and macOS have in common: sessions, signals, FIFOs and bash. */
export function posix({ table, temporaryRoot, shellArguments, killTagged }: Dialect): Platform {
  const reaper = `${CLOSE_INHERITED}
trap '' HUP INT TERM
while read -r sign group; do if [ "$sign" = + ]; then groups[group]=$group; else unset "groups[$group]"; fi; done
for group in "\${groups[@]}"; do kill -9 -- "-$group"; done
${killTagged}
remove() { rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }; }
for link in "$2"/remove-*; do [ -L "$link" ] && remove "$(readlink "$link")"; done
remove "$2"`

  return {
    table,
    temporaryRoot,
    unconfined: (text, place) => ({ ...place, argv: withoutInherited(bash(text)) }),
    startCommand: (launch, { pipes }, onOutput) =>
      launch.tty ? startInTerminal(launch, COMMAND_TTY_SIZE, onOutput) : startPiped(launch, pipes, onOutput),
    endCommand: (leader, tag) => killTree(table, ofCommand(leader, tag)),

    userShell(environment) {
      const shell = environment['SHELL'] || program('bash')
      return { shell, argv: withoutInherited([shell, ...shellArguments]) }
    },

    userProgram: withoutInherited,

    // As closing a terminal window does: what the user put under nohup or tmux lives on.
    async endShell({ pid, exited }) {
      signal(pid, 'SIGHUP')
      const force = setTimeout(signal, 1000, pid, 'SIGKILL')
      await exited.finally(() => clearTimeout(force))
    },

    startReaper(supervisorId, folder) {
      const child = spawn(program('bash'), ['--norc', '-c', reaper, 'warrant-reaper', supervisorId, folder], {
        cwd: '/',
        env: systemEnvironment,
        detached: true,
        stdio: ['pipe', 'ignore', 'ignore'],
      })
      // Someone may have killed it; closing still cleans up.
      child.stdin.on('error', () => {})
      return child
    },
  }
}
