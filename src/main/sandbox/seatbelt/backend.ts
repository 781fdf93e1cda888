import { existsSync } from 'node:fs'
import { Refusal, messageOf } from '../../../shared/errors.ts'
import type { Backend } from '../backend.ts'
import { SeatbeltSandbox, type SeatbeltPrograms } from './running.ts'
import { SYSTEM_FOLDERS } from './system.ts'

const APPLE_PROGRAMS: SeatbeltPrograms = { sandboxExec: '/usr/bin/sandbox-exec', netstat: '/usr/sbin/netstat' }

export function seatbelt(programs = APPLE_PROGRAMS): Backend {
  return {
    systemFolders: SYSTEM_FOLDERS,
    temporary: null,
    describe: async () => 'Seatbelt',
    fixFor: (error) =>
      messageOf(error).includes('sandbox_apply')
        ? 'Seatbelt cannot start inside another sandbox. Start Warrant from the Finder or from an ordinary terminal.'
        : 'Seatbelt is part of macOS, so there is nothing to install. Please report this with your version of macOS.',
    async open(options) {
      if (!existsSync(programs.sandboxExec)) throw new Refusal(`${programs.sandboxExec} is missing.`)
      return SeatbeltSandbox.open(options, programs)
    },
  }
}
