import { execFile } from 'node:child_process'
import { readFileSync, existsSync } from 'node:fs'
import { promisify } from 'node:util'
import { messageOf } from '../../../shared/errors.ts'
import { findProgram, program, systemEnvironment, MissingProgram } from '../../system/programs.ts'
import type { Backend, Exposure } from '../backend.ts'
import { SYSTEM_FOLDERS } from './mounts.ts'
import { BubblewrapSandbox } from './running.ts'

const run = async (name: string, ...args: string[]): Promise<string> =>
  (await promisify(execFile)(program(name), args, { env: systemEnvironment })).stdout

/** Without capabilities root still owns /etc/shadow, so what others may not read is hidden. */
async function rootOnlyFiles(): Promise<Exposure[]> {
  if (process.getuid?.() !== 0) return []
  const found = await run(
    'find',
    '/etc',
    '-ignore_readdir_race',
    '!',
    '-type',
    'l',
    '!',
    '-perm',
    '-o=r',
    '-prune',
    '-print0',
  )
  return found
    .split('\0')
    .filter(Boolean)
    .map((path) => ({ path, access: 'hidden' }))
}

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns'

function fixFor(error: unknown, appArmorRestricts: boolean): string {
  if (error instanceof MissingProgram) {
    return 'Install the packages bubblewrap, util-linux and socat, for example: sudo apt install bubblewrap util-linux socat'
  }
  if (appArmorRestricts || messageOf(error).includes('RTM_NEWADDR')) {
    return (
      'AppArmor keeps bubblewrap from making a sandbox. Load the profile that allows it: sudo apt install apparmor-profiles && ' +
      'sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && ' +
      'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict'
    )
  }
  return (
    'Bubblewrap needs unprivileged user namespaces. Allow them (sudo sysctl kernel.unprivileged_userns_clone=1 ' +
    'user.max_user_namespaces=15000), or, in a container, run it with a profile that permits them.'
  )
}

export function bubblewrap(): Backend {
  let masked: Promise<Exposure[]> | undefined
  return {
    systemFolders: SYSTEM_FOLDERS,
    temporary: '/tmp',
    async describe() {
      const version = (await run('bwrap', '--version')).trim()
      return findProgram('socat') ? version : `${version} (install socat for network access and dev-server links)`
    },
    fixFor: (error) =>
      fixFor(error, existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, 'utf8').trim() === '1'),
    open: async (options) => BubblewrapSandbox.open(options, await (masked ??= rootOnlyFiles())),
  }
}
