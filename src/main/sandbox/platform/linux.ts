import { readdir, readFile, readlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { posix } from './posix.ts'
import { TAG_VARIABLE, type ProcessEntry } from './table.ts'

// A process can end between being listed and being read.
const read = (file: string): Promise<string> => readFile(file, 'latin1').catch(() => '')

/** Fields of /proc/PID/stat, counted from the state, which follows a name that may hold anything. */
async function statOf(pid: string): Promise<{ state: string; parent: number; session: number; start: number }> {
  const stat = await read(`/proc/${pid}/stat`)
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return { state: fields[0] || 'Z', parent: Number(fields[1]), session: Number(fields[3]), start: Number(fields[19]) }
}

const TAG = new RegExp(`(?:^|\\0)${TAG_VARIABLE}=([^\\0]*)`)

/** The live processes that are younger than this one. */
async function listProcesses(): Promise<ProcessEntry[]> {
  const [self, names] = await Promise.all([statOf('self'), readdir('/proc')])
  const entries = names
    .filter((name) => /^\d+$/.test(name))
    .map(async (pid): Promise<ProcessEntry[]> => {
      const { state, parent, session, start } = await statOf(pid)
      if (state === 'Z' || start < self.start) return []
      return [{ pid: Number(pid), parent, session, tag: TAG.exec(await read(`/proc/${pid}/environ`))?.[1] ?? null }]
    })
  return (await Promise.all(entries)).flat()
}

const LISTENING = '0A'

/** Each process is asked in whatever network it lives. */
async function listeningPorts(pids: number[]): Promise<number[]> {
  const ports = pids.map(async (pid) => {
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => [])
    const links = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')))
    const sockets = new Set(links.filter((link) => link.startsWith('socket:')))
    if (sockets.size === 0) return []
    const tables = await Promise.all(['tcp', 'tcp6'].map((name) => read(`/proc/${pid}/net/${name}`)))
    return tables
      .flatMap((table) => table.split('\n').map((line) => line.trim().split(/\s+/)))
      .filter((fields) => fields[3] === LISTENING && sockets.has(`socket:[${fields[9]}]`))
      .map((fields) => Number.parseInt(fields[1]?.split(':')[1] ?? '', 16))
  })
  return [...new Set((await Promise.all(ports)).flat())].toSorted((a, b) => a - b)
}

export const linux = posix({
  table: { listProcesses, listeningPorts },
  temporaryRoot: tmpdir,
  shellArguments: [],
  killTagged: `for file in $(grep -lsz "^${TAG_VARIABLE}=$1" /proc/[0-9]*/environ); do kill -9 "\${file//[^0-9]/}"; done`,
})
