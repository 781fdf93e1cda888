import { tmpdir } from 'node:os'
import { linuxProcesses } from './linux-processes.ts'
import { posix } from './posix.ts'
import { TAG_VARIABLE } from './table.ts'

export const linux = posix({
  table: linuxProcesses,
  temporaryRoot: tmpdir,
  shellArguments: [],
  killTagged: `for file in $(grep -lsz "^${TAG_VARIABLE}=$1" /proc/[0-9]*/environ); do kill -9 "\${file//[^0-9]/}"; done`,
})
