import { readFileSync } from 'node:fs'
import { readdir, readFile, readlink } from 'node:fs/promises'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { attempt } from '../attempt.ts'
import { TAG_VARIABLE, type ProcessEntry, type ProcessTable } from './table.ts'

// A process can end between being listed and being read.
const read = (file: string): Promise<string> => readFile(file, 'latin1').catch(() => '')

/** Fields of /proc/PID/stat, counted from the state, which follows a name that may hold anything. */
function statOf(pid: string): { parent: number; session: number; start: number } | null {
  // A tenth of the work of reading it in the background, and it waits for no disk.
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, 'utf8'))
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ', 20)
  if (!fields || fields[0] === 'Z') return null
  return { parent: Number(fields[1]), session: Number(fields[3]), start: Number(fields[19]) }
}

const TAG = new RegExp(`(?:^|\\0)${TAG_VARIABLE}=([^\\0]*)`)

const tagOf = async (pid: string): Promise<string | null> => TAG.exec(await read(`/proc/${pid}/environ`))?.[1] ?? null

/** The live processes that are younger than this one. */
async function readProcesses(): Promise<ProcessEntry[]> {
  const since = statOf('self')?.start ?? 0
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name))
  const entries: Promise<ProcessEntry>[] = []
  for (const [at, pid] of pids.entries()) {
    if (at % 200 === 199) await nextTurn()
    const stat = statOf(pid)
    if (!stat || stat.start < since) continue
    const { parent, session } = stat
    entries.push(tagOf(pid).then((tag) => ({ pid: Number(pid), parent, session, tag })))
  }
  return Promise.all(entries)
}

const oneAtATime = pLimit(1)
let nextReading: Promise<ProcessEntry[]> | undefined

/** All who ask during one reading share the next, which still begins after they asked. */
const listProcesses = (): Promise<ProcessEntry[]> =>
  (nextReading ??= oneAtATime(() => {
    nextReading = undefined
    return readProcesses()
  }))

const LISTENING = '0A'

/** The TCP sockets that listen in a process's network. */
async function listenersBeside(pid: number | 'self'): Promise<{ address: string; port: number; socket: string }[]> {
  const tables = await Promise.all(['tcp', 'tcp6'].map((name) => read(`/proc/${pid}/net/${name}`)))
  return tables
    .flatMap((table) => table.split('\n').map((line) => line.trim().split(/\s+/)))
    .filter((fields) => fields[3] === LISTENING)
    .map((fields) => {
      const [address = '', port = ''] = fields[1]?.split(':') ?? []
      return { address, port: Number.parseInt(port, 16), socket: `socket:[${fields[9]}]` }
    })
}

/** Any address, ::1 or 127.0.0.1, as the kernel's tables spell them. */
const AT_LOCALHOST = /^(0+|0{24}01000000|(0{16}FFFF0000)?0100007F)$/

/** The ports that answer at this machine's localhost. */
export async function localhostPorts(): Promise<number[]> {
  const listeners = (await listenersBeside('self')).filter(({ address }) => AT_LOCALHOST.test(address))
  return [...new Set(listeners.map(({ port }) => port))]
}

/** Each process is asked in whatever network it lives. */
async function listeningPorts(pids: number[]): Promise<number[]> {
  const ports = pids.map(async (pid) => {
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => [])
    const links = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')))
    const sockets = new Set(links.filter((link) => link.startsWith('socket:')))
    if (sockets.size === 0) return []
    return (await listenersBeside(pid)).filter(({ socket }) => sockets.has(socket)).map(({ port }) => port)
  })
  return (await Promise.all(ports)).flat()
}

export const linuxProcesses: ProcessTable = { listProcesses, listeningPorts }
