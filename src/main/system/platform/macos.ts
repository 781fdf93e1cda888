import { program } from '../programs.ts'
import { listing } from '../subprocess/run.ts'
import { posix } from './posix.ts'
import { TAG_VARIABLE, type ProcessEntry } from './table.ts'

const ROW = /^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* (.*)$/gm
const TAG = new RegExp(`^.* ${TAG_VARIABLE}=(\\S*)`)

/**
 * The process group stands in for the session, which ps does not tell. `e` puts the environment after the arguments,
 * though macOS withholds it for some programs, its own among them.
 */
async function listProcesses(): Promise<ProcessEntry[]> {
  const rows = await listing(program('ps'), 'axeww', '-o', 'pid=,ppid=,pgid=,stat=,command=')
  return [...rows.matchAll(ROW)].map(([, pid, parent, group, command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    session: Number(group),
    tag: TAG.exec(command)?.[1] ?? null,
  }))
}

/** The listening TCP sockets of the user's own processes, or of some of them. */
export async function listeners(pids?: number[]): Promise<{ pid: number; port: number }[]> {
  const only = pids ? ['-a', '-p', pids.join()] : []
  const fields = await listing(program('lsof'), '-nPw', '-iTCP', '-sTCP:LISTEN', ...only, '-Fpn')
  return fields
    .split(/^p/m)
    .flatMap((entry) =>
      [...entry.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => ({ pid: Number.parseInt(entry), port: Number(port) })),
    )
}

// The ports are only shown, and the next scan asks again.
const listeningPorts = async (pids: number[]): Promise<number[]> =>
  (await listeners(pids).catch(() => [])).map(({ port }) => port)

export const macos = posix({
  table: { listProcesses, listeningPorts },
  // The user's own temporary folder has so long a name that little of a socket's 104 bytes would be left.
  temporaryRoot: () => '/tmp',
  // Terminals on macOS start login shells, and users' profiles there count on it.
  shellArguments: ['-l'],
  killTagged: `ps axeww -o pid=,command= | while read -r pid rest; do [[ $rest == *" ${TAG_VARIABLE}=$1"* ]] && kill -9 "$pid"; done`,
})
