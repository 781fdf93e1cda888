import { readFileSync } from 'node:fs'
import { messageOf } from '../../../shared/errors.ts'
import { attempt } from '../../system/attempt.ts'
import { findProgram, program, MissingProgram } from '../../system/programs.ts'
import { listing } from '../../system/subprocess/run.ts'
import type { Backend, Exposure } from '../backend.ts'
import { BrokenInside, runTrial } from '../trial.ts'
import { SYSTEM_FOLDERS } from './mounts.ts'
import { openBubblewrap } from './running.ts'

const UNREADABLE_TO_OTHERS = ['!', '-type', 'l', '!', '-perm', '-o=r', '-prune', '-print0']

/** Without capabilities root still owns /etc/shadow, so what others may not read is hidden. */
async function rootOnlyFiles(): Promise<Exposure[]> {
  if (process.getuid?.() !== 0) return []
  const found = await listing(program('find'), '/etc', '-ignore_readdir_race', ...UNREADABLE_TO_OTHERS)
  return found.split('\0').flatMap((path) => (path ? { path, access: 'hidden' } : []))
}

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns'

function fixFor(error: unknown): string {
  if (error instanceof BrokenInside) return 'Please report this with your distribution and its version of bubblewrap.'
  if (error instanceof MissingProgram)
    return 'Install the packages bubblewrap, util-linux and socat, for example: sudo apt install bubblewrap util-linux socat'
  if (attempt(() => readFileSync(APPARMOR_SWITCH, 'utf8').trim()) === '1' || messageOf(error).includes('RTM_NEWADDR')) {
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
  const open: Backend['open'] = async (options) => openBubblewrap(options, await (masked ??= rootOnlyFiles()))
  const probe: Backend['probe'] = async (supervisor) => {
    const named = listing(program('bwrap'), '--version').catch(() => 'bubblewrap')
    await runTrial(open, supervisor)
    const version = (await named).trim()
    return findProgram('socat') ? version : `${version} (install socat for network access and dev-server links)`
  }
  return { systemFolders: SYSTEM_FOLDERS, temporary: '/tmp', probe, fixFor, open }
}
