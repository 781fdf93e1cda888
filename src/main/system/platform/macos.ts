import { execFile } from 'node:child_process'
import { Refusal } from '../../../shared/errors.ts'
import { program, systemEnvironment } from '../programs.ts'
import { posix } from './posix.ts'
import { TAG_VARIABLE, type ProcessEntry } from './table.ts'

/** What one of the system's listing programs prints. */
export function listing(file: string, ...args: string[]): Promise<string> {
  const options = { cwd: '/', env: systemEnvironment, timeout: 20_000, maxBuffer: 256 << 20 }
  return new Promise((resolve, reject) => {
    execFile(file, args, options, (error, stdout, stderr) => {
      // lsof exits with 1, and says nothing, when it finds nothing.
      if (!error || (error.code === 1 && stderr === '')) resolve(stdout)
      else reject(new Refusal(`${file} failed: ${stderr.trim() || error.message}`))
    })
  })
}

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

async function listeningPorts(pids: number[]): Promise<number[]> {
  // The ports are only shown, and the next scan asks again.
  const found = await listeners(pids).catch(() => [])
  return [...new Set(found.map(({ port }) => port))].toSorted((a, b) => a - b)
}

export const macos = posix({
  table: { listProcesses, listeningPorts },
  // The user's own temporary folder has so long a name that little of a socket's 104 bytes would be left.
  temporaryRoot: () => '/tmp',
  // Terminals on macOS start login shells, and users' profiles there count on it.
  shellArguments: ['-l'],
  killTagged: `ps axeww -o pid=,command= | while read -r pid rest; do [[ $rest == *" ${TAG_VARIABLE}=$1"* ]] && kill -9 "$pid"; done`,
})
