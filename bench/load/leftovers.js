import { readdirSync, readFileSync, readlinkSync } from 'node:fs'

/** A process can end, and a descriptor close, between being listed and being read. */
function orNothing(read) {
  try {
    return read()
  } catch (error) {
    if (!['ENOENT', 'ESRCH', 'EINVAL', 'EACCES', 'EPERM'].includes(error.code)) throw error
    return ''
  }
}

const partOf = (pid, name) => orNothing(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'))
const parentOf = (pid) => Number(/^PPid:\s(\d+)/m.exec(partOf(pid, 'status'))?.[1])

/** The command lines of the engine's children, and of any orphan that has its home folder in sight. */
export function processesOf(home, enginePid) {
  const mentionsHome = (pid) => ['environ', 'cmdline', 'mountinfo'].some((name) => partOf(pid, name).includes(home))
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && pid !== enginePid && (parentOf(pid) === enginePid || mentionsHome(pid)))
    .map((pid) => `${pid} ${partOf(pid, 'cmdline').replaceAll('\0', ' ').slice(0, 100)}`)
}

/** As descriptors name them, a process's established connections to a port. */
function connectionsTo(pid, port) {
  return partOf(pid, 'net/tcp')
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , remote = '', state]) => state === '01' && Number.parseInt(remote.split(':')[1], 16) === port)
    .map((fields) => `socket:[${fields[9]}]`)
}

/** What the engine has open. Its two pools are counted apart: pipes made ahead, and connections to the model. */
export function descriptorsOf(pid, modelPort) {
  const toModel = connectionsTo(pid, modelPort)
  const kindOf = (target) => (/\/pipe-.*deleted/.test(target) ? 'spare' : toModel.includes(target) ? 'pooled' : 'open')
  const numbers = readdirSync(`/proc/${pid}/fd`)
  const targets = numbers.map((fd) => orNothing(() => readlinkSync(`/proc/${pid}/fd/${fd}`)))
  const { open = [], spare = [], pooled = [] } = Object.groupBy(targets, kindOf)
  const watches = numbers.flatMap((fd) => partOf(pid, `fdinfo/${fd}`).match(/^inotify/gm) ?? [])
  return { open, spare: spare.length, pooled: pooled.length, watches: watches.length }
}

export const mountsUnder = (folder) =>
  partOf('self', 'mountinfo')
    .split('\n')
    .filter((line) => line.includes(folder))
