import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { killTree } from '../../system/kill-tree.ts'
import { macos } from '../../system/platform/macos.ts'
import { familyOf, TAG_VARIABLE, type ProcessEntry } from '../../system/platform/table.ts'
import type { Launch } from '../../system/process.ts'
import { bash, CLOSE_INHERITED } from '../../system/programs.ts'
import type { Supervisor } from '../../system/supervisor.ts'
import type { RunningSandbox, OpenOptions, Exposure, Policy } from '../backend.ts'
import { accessTo } from '../policy.ts'
import { bridgeTo, closedPorts, type Bridge } from './loopback.ts'
import { profileOf } from './profile.ts'

export interface SeatbeltPrograms {
  sandboxExec: string
  netstat: string
}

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

/** macOS has no namespaces. Each command gets a profile of its own, and the thread's processes are found by ps. */
export class SeatbeltSandbox implements RunningSandbox {
  readonly temporary: string
  readonly proxyPort: number | null
  readonly connect = null
  readonly overlay = null
  readonly buildsAhead = false
  alive = true
  readonly #supervisor: Supervisor
  readonly #programs: SeatbeltPrograms
  readonly #bridge: Bridge | null
  /** Holds the profiles, out of the commands' sight. */
  readonly #folder: string
  readonly #tags = new Set<string>()

  static async open(options: OpenOptions, programs: SeatbeltPrograms): Promise<SeatbeltSandbox> {
    const folder = await mkdtemp(path.join(options.supervisor.folder, 'profiles-'))
    const bridge = options.proxySocket ? await bridgeTo(options.proxySocket) : null
    return new SeatbeltSandbox(options, programs, folder, bridge)
  }

  private constructor(options: OpenOptions, programs: SeatbeltPrograms, folder: string, bridge: Bridge | null) {
    this.temporary = options.temporary
    this.proxyPort = bridge?.port ?? null
    this.#supervisor = options.supervisor
    this.#programs = programs
    this.#folder = folder
    this.#bridge = bridge
  }

  readonly #owns = ({ session, tag }: ProcessEntry): boolean =>
    [tag, this.#supervisor.groups.get(session)].some((mark) => mark && this.#tags.has(mark))

  async wrap({ exposures, guards }: Policy, { argv, cwd, env, tty }: Launch): Promise<Launch> {
    const { sandboxExec, netstat } = this.#programs
    const [targets, closed] = await Promise.all([
      linkTargets(exposures),
      closedPorts(netstat, this.proxyPort, async () => familyOf(await macos.table.listProcesses(), this.#owns)),
    ])
    const all: Exposure[] = [...exposures, ...targets, { path: this.temporary, access: 'write' }]
    const { text, parameters } = profileOf({ exposures: all, guards }, closed)
    const profile = path.join(this.#folder, `${crypto.randomUUID()}.sb`)
    await writeFile(profile, text)
    if (env[TAG_VARIABLE]) this.#tags.add(env[TAG_VARIABLE])

    // Apple's git and compilers keep a cache, by default where the sandbox cannot write.
    const variables = Object.entries({ ...env, xcrun_db: path.join(this.temporary, 'xcrun_db') })
    const sandboxed = [
      ...[sandboxExec, '-f', profile],
      ...Object.entries(parameters).flatMap(([name, file]) => ['-D', `${name}=${file}`]),
      // Set this late so that DYLD_INSERT_LIBRARIES cannot reach the programs that run before the sandbox holds.
      ...['/usr/bin/env', '-i', '--'],
      ...variables.flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`)),
      ...argv,
    ]
    return { argv: bash(LAUNCHER, ...sandboxed), cwd, env: {}, tty }
  }

  async close(): Promise<void> {
    this.alive = false
    this.#bridge?.close()
    // Without its profile, a command that is about to start cannot.
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 })
    if (this.#tags.size > 0) await killTree(macos.table, this.#owns)
  }
}
