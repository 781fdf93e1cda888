import { existsSync } from 'node:fs'
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { killTree } from '../../system/kill-tree.ts'
import { macos } from '../../system/platform/macos.ts'
import { familyOf, TAG_VARIABLE, type ProcessEntry } from '../../system/platform/table.ts'
import type { Launch } from '../../system/process.ts'
import { bash, CLOSE_INHERITED } from '../../system/programs.ts'
import type { Backend, Exposure, OpenOptions, Policy } from '../backend.ts'
import { accessTo } from '../policy.ts'
import { runTrial } from '../trial.ts'
import { bridgeTo, closedPorts, PROXY_PORTS } from './loopback.ts'
import { profileOf } from './profile.ts'
import { appleEnvironment, listedForBun, makeShims, trialLines } from './programs.ts'
import { SYSTEM_FOLDERS } from './system.ts'

// The terminal does not exist until the command starts, so only the launcher can name it.
const LAUNCHER = `${CLOSE_INHERITED}; terminal=/dev/null; [ -t 0 ] && terminal=$(/usr/bin/tty); exec "$1" -D "TERMINAL=$terminal" "\${@:2}"`

/** Toolchains are named as PATH spells them, often through links, and Seatbelt judges where those lead. */
async function linkTargets(exposures: Exposure[]): Promise<Exposure[]> {
  const readable = exposures.filter(({ access }) => access === 'read')
  const targets = await Promise.all(readable.map((exposure) => realpath(exposure.path).catch(() => exposure.path)))
  return targets
    .filter((target) => accessTo(exposures, target) === 'hidden' && !exposures.some((other) => other.path === target))
    .map((target) => ({ path: target, access: 'read' }))
}

const fixFor = (error: unknown): string =>
  messageOf(error).includes('sandbox_apply')
    ? 'Seatbelt cannot start inside another sandbox. Start Warrant from the Finder or from an ordinary terminal.'
    : 'Seatbelt is part of macOS, so there is nothing to install. Please report this with your version of macOS.'

/** macOS has no namespaces. Each command gets a profile of its own, and the thread's processes are found by ps. */
export function seatbelt({ sandboxExec = '/usr/bin/sandbox-exec', netstat = '/usr/sbin/netstat' } = {}): Backend {
  async function open({ supervisor, temporary, proxySocket }: OpenOptions) {
    if (!existsSync(sandboxExec)) throw new Refusal(`${sandboxExec} is missing.`)
    // Out of the commands' sight.
    const profiles = await mkdtemp(path.join(supervisor.folder, 'profiles-'))
    const shims = await makeShims(profiles)
    const closing = new AbortController()
    const proxyPort = proxySocket ? await bridgeTo(proxySocket, closing.signal) : null
    const tags = new Set<string>()
    const owns = ({ session, tag }: ProcessEntry): boolean =>
      [tag, supervisor.groups.get(session)].some((mark) => mark && tags.has(mark))

    const othersPorts = () =>
      closedPorts(netstat, proxyPort, async () => familyOf(await macos.table.listProcesses(), owns))
    const usersPorts = async () => (await othersPorts()).filter((port) => !PROXY_PORTS.includes(port))

    async function wrap({ exposures, guards, ports = [] }: Policy, { argv, cwd, env, tty }: Launch): Promise<Launch> {
      const [targets, others] = await Promise.all([linkTargets(exposures), othersPorts()])
      const closed = others.filter((port) => !ports.includes(port))
      const all: Exposure[] = [
        ...exposures,
        ...targets,
        { path: shims, access: 'read' },
        { path: temporary, access: 'write' },
      ]
      const writable = all.filter(({ access }) => access === 'write').map((exposure) => exposure.path)
      const { text, parameters } = profileOf({ exposures: all, guards }, closed, listedForBun(env, [cwd, ...writable]))
      const profile = path.join(profiles, `${crypto.randomUUID()}.sb`)
      await writeFile(profile, text)
      if (env[TAG_VARIABLE]) tags.add(env[TAG_VARIABLE])

      const variables = Object.entries(appleEnvironment(env, temporary, shims))
      const sandboxed = [
        ...[sandboxExec, '-f', profile],
        ...Object.entries(parameters).flatMap(([name, file]) => ['-D', `${name}=${file}`]),
        // Set this late so that DYLD_INSERT_LIBRARIES cannot reach the programs that run before the sandbox holds.
        ...['/usr/bin/env', '-i', '--'],
        ...variables.flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`)),
      ]
      return { argv: bash(LAUNCHER, ...sandboxed, ...argv), cwd, env: {}, tty }
    }

    async function close(): Promise<void> {
      running.alive = false
      closing.abort()
      // Without its profile, a command that is about to start cannot.
      await rm(profiles, { recursive: true, force: true, maxRetries: 3 })
      if (tags.size > 0) await killTree(macos.table, owns)
    }

    const network = { proxyPort, connect: null, usersPorts, leadOut: null }
    const running = { alive: true, buildsAhead: false, ...network, overlay: null, wrap, close }
    return running
  }

  const probe: Backend['probe'] = async (supervisor) => {
    await runTrial(open, supervisor, await trialLines())
    return 'Seatbelt'
  }
  return { systemFolders: SYSTEM_FOLDERS, temporary: null, probe, fixFor, open }
}
