import { readdirSync, readFileSync, readlinkSync } from 'node:fs'

/** A process can end, and a descriptor close, between being listed and being read. */
function orNothing(read) {
  try {
    return read()
  } catch (error) {
    if (!['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(error.code)) throw error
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

/** What a process has open. The spare pipes that the engine makes ahead, in batches, are counted apart. */
export function descriptorsOf(pid) {
  const all = readdirSync(`/proc/${pid}/fd`).map((fd) => orNothing(() => readlinkSync(`/proc/${pid}/fd/${fd}`)))
  const { spare = [], open = [] } = Object.groupBy(all, (target) =>
    /\/pipe-.*deleted/.test(target) ? 'spare' : 'open',
  )
  const watches = readdirSync(`/proc/${pid}/fdinfo`).flatMap(
    (fd) => partOf(pid, `fdinfo/${fd}`).match(/^inotify/gm) ?? [],
  )
  return { open, spare: spare.length, watches: watches.length }
}

export const mountsUnder = (folder) =>
  partOf('self', 'mountinfo')
    .split('\n')
    .filter((line) => line.includes(folder))
