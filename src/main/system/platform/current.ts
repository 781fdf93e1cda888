import { tmpdir } from 'node:os'
import { linuxProcesses } from './linux-processes.ts'
import { macos } from './macos.ts'
import type { Platform } from './platform.ts'
import { posix } from './posix.ts'
import { TAG_VARIABLE } from './table.ts'
import { windows } from './windows.ts'

const linux = posix({
  table: linuxProcesses,
  temporaryRoot: tmpdir,
  shellArguments: [],
  killTagged: `for file in $(grep -lsz "^${TAG_VARIABLE}=$1" /proc/[0-9]*/environ); do kill -9 "\${file//[^0-9]/}"; done`,
})

export const platform: Platform =
  process.platform === 'win32' ? windows(process.env) : process.platform === 'darwin' ? macos : linux
