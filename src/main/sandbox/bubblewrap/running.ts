import { spawn } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { Duplex } from 'node:stream'
import { Refusal } from '../../../shared/errors.ts'
import { signal } from '../../system/kill-tree.ts'
import type { Launch } from '../../system/process.ts'
import {
  bash,
  CLOSE_INHERITED,
  findProgram,
  forPrintf,
  program,
  withoutInheritedDescriptors,
} from '../../system/programs.ts'
import { withRawBytes } from '../../system/raw-paths.ts'
import type { RunningSandbox, OpenOptions, Exposure, Overlay, Overlays, Policy } from '../backend.ts'
import { guardArgs, OWN_DEVICES, viewOf } from './mounts.ts'
import { AS_ROOT, mountOverlays } from './overlay.ts'
import { startService, type Service } from './service.ts'

/** Above the range that the kernel hands out, and unlikely to be wanted by a project. */
const PROXY_PORT = 61_080
/** Root owns the kernel's switches all over /proc, and needs no capability for many of them. */
const ROOT_ONLY_ARGS = ['--remount-ro', '/proc']

// Any user of the machine can read a command line, so options reach bubblewrap through variables and a pipe.
const PRINT_OPTIONS = 'for name in ${!OPTIONS_@}; do printf %b "${!name}"; done'

/** A variable holds at most 128 KB and no NUL. Few and long ones cost less than one for each option. */
function asVariables(options: string[]): Record<string, string> {
  if (options.some((option) => option.includes('\0'))) throw new Refusal('A path or variable holds a NUL character.')
  const pieces = `${options.join('\0')}\0`.match(/[^]{1,20000}/gu) ?? []
  const escaped = pieces.map((piece) => withRawBytes(forPrintf(piece)))
  return Object.fromEntries(escaped.map((piece, index) => [`OPTIONS_${String(index).padStart(5, '0')}`, piece]))
}

/** By fingerprint, the descriptors that keep mount namespaces alive after their builders have gone. */
type Views = Map<string, Promise<number>>

async function closeViews(views: Views): Promise<void> {
  const settling = Promise.allSettled(views.values())
  views.clear()
  for (const view of await settling) if (view.status === 'fulfilled') closeSync(view.value)
}

/**
 * A thread's sandbox has three layers, each made by bubblewrap:
 *
 * 1. The anchor is process 1 of the thread's own network and process table. When it ends, every command does.
 * 2. The view is a mount namespace with only what is allowed. It is built again when the grants change.
 * 3. Each command gets a fresh copy of the view with git's guards on top, and no capabilities.
 *
 * For a private view of a project, a mount namespace with its overlays comes between the first two.
 *
 * Guards lie in folders that the agent can write. Mounted from inside the view, a link swapped in for one of them
 * leads to nothing that was not visible already.
 */
export class BubblewrapSandbox implements RunningSandbox {
  readonly temporary = '/tmp'
  readonly buildsAhead = true
  alive = true
  proxyPort: number | null = null
  readonly #anchor: Service
  readonly #pid: number
  readonly #options: OpenOptions
  readonly #masked: Exposure[]
  readonly #views: Views = new Map()
  readonly #bridges = new Set<number>()

  static async open(options: OpenOptions, masked: Exposure[]): Promise<BubblewrapSandbox> {
    const anchor = await startService(
      [
        program('bwrap'),
        ...['--unshare-user', '--unshare-net', '--unshare-pid', '--unshare-ipc', '--as-pid-1', '--die-with-parent'],
        ...['--dev-bind', '/', '/', '--proc', '/proc', '--info-fd', '3', '--'],
        ...bash(`${CLOSE_INHERITED}; trap '' HUP INT QUIT TERM USR1 USR2 ALRM PIPE; echo ready; read -r`),
      ],
      /^(?=[^]*ready\n)[^]*"child-pid": (\d+),/,
      1,
    )
    const running = new BubblewrapSandbox(anchor, options, masked)
    try {
      await running.#bridgeProxy()
    } catch (error) {
      await running.close()
      throw error
    }
    return running
  }

  private constructor(anchor: Service, options: OpenOptions, masked: Exposure[]) {
    this.#anchor = anchor
    this.#pid = Number(anchor.match[1])
    this.#options = options
    this.#masked = masked
    anchor.child.once('exit', () => (this.alive = false))
  }

  #enter(...namespaces: string[]): string[] {
    return [
      program('nsenter'),
      `--target=${this.#pid}`,
      '--user',
      '--preserve-credentials',
      '--net',
      ...namespaces,
      '--',
    ]
  }

  #adopt({ child, exited }: Pick<Service, 'child' | 'exited'>): void {
    const { pid } = child
    if (pid === undefined) return
    const forget = this.#options.supervisor.adopt(pid)
    this.#bridges.add(pid)
    void exited.then(() => {
      this.#bridges.delete(pid)
      forget()
    })
  }

  async #bridgeProxy(): Promise<void> {
    const socat = findProgram('socat')
    const socket = this.#options.proxySocket
    if (!socat || !socket) return
    const listen = `TCP4-LISTEN:${PROXY_PORT},bind=127.0.0.1,fork,reuseaddr,backlog=256`
    const argv = [...this.#enter(), socat, '-d', '-d', '-t', '60', listen, `UNIX-CONNECT:"${socket}"`]
    this.#adopt(await startService(withoutInheritedDescriptors(argv), /listening on/))
    this.proxyPort = PROXY_PORT
  }

  readonly connect = (port: number): Duplex => {
    // A server may listen on either loopback address. Without shut-down, socat would not pass on its closing.
    const relay = '"$1" -t 60 STDIN!!STDOUT,shut-down'
    const script = `${CLOSE_INHERITED}; ${relay} TCP4:127.0.0.1:$2 || ${relay} "TCP6:[::1]:$2"`
    const [file = '', ...args] = [...this.#enter(), ...bash(script, program('socat'), String(port))]
    const child = spawn(file, args, { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'pipe', 'ignore'] })
    this.#adopt({ child, exited: new Promise((resolve) => child.once('close', () => resolve())) })
    const stream = Duplex.from({ readable: child.stdout, writable: child.stdin })
    child.once('error', (error) => stream.destroy(error))
    return stream
  }

  /** Makes a mount namespace from `base`, and lends the process in it, by its id inside and its folder in /proc. */
  async #build<Result>(
    base: string,
    args: string[],
    borrow: (proc: string, pid: string) => Result | Promise<Result>,
  ): Promise<Result> {
    const builder = await startService(
      withoutInheritedDescriptors([
        ...this.#enter('--pid', base),
        ...[program('bwrap'), '--unshare-user', '--cap-drop', 'ALL', ...args, '--'],
        ...bash('echo "built by $$"; read -r'),
      ]),
      /^built by (\d+)\n/m,
    )
    try {
      const [, pid = ''] = builder.match
      return await borrow(`/proc/${this.#pid}/root/proc/${pid}`, pid)
    } finally {
      builder.child.stdin?.end()
    }
  }

  readonly overlay = (overlays: Overlay[]): Promise<Overlays> =>
    this.#build('--mount', AS_ROOT, async (proc, pid) => {
      // Joined from outside, as the anchor is: bubblewrap's own children have no capabilities.
      const join = [program('nsenter'), `--target=${pid}`, '--user', '--mount', '--preserve-credentials', '--']
      await startService([...this.#enter('--pid', '--mount'), ...join, ...mountOverlays(overlays)], /^mounted\n/m)
      const namespace = await open(`${proc}/ns/mnt`)
      const root = await open(`${proc}/root`)
      const views: Views = new Map()
      return {
        reach: (merged) => `/proc/self/fd/${root.fd}${merged}`,
        wrap: (policy, launch) => this.#wrap(`--mount=/proc/${process.pid}/fd/${namespace.fd}`, views, policy, launch),
        async close() {
          await Promise.all([closeViews(views), root.close(), namespace.close()])
        },
      }
    })

  wrap(policy: Policy, launch: Launch): Promise<Launch> {
    return this.#wrap('--mount', this.#views, policy, launch)
  }

  async #wrap(base: string, views: Views, { exposures, guards }: Policy, launch: Launch): Promise<Launch> {
    const { argv, cwd, env, tty } = launch
    const { args, fingerprint } = viewOf([...exposures, ...this.#masked], this.#options.temporary, tty)
    // Older views stay open until the end, since a command may be about to enter one.
    const view = views.get(fingerprint) ?? this.#build(base, args, (proc) => openSync(`${proc}/ns/mnt`, 'r'))
    views.set(fingerprint, view)
    view.catch(() => views.delete(fingerprint))

    const options = [
      ...['--unshare-user', '--cap-drop', 'ALL', '--dev-bind', '/', '/'],
      ...(tty ? OWN_DEVICES : []),
      ...['--tmpfs', '/dev/shm'],
      ...(process.getuid?.() === 0 ? ROOT_ONLY_ARGS : []),
      ...guards.flatMap(guardArgs),
      // Set this late so that LD_PRELOAD or BASH_ENV cannot reach the programs that build the sandbox.
      ...Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : ['--setenv', name, value])),
      ...['--chdir', cwd],
    ]
    // Ctrl-C goes to the whole foreground group, and must end the command, not the programs that wait for it.
    const whole = bash(
      `${CLOSE_INHERITED}; ${tty ? "trap '' INT QUIT; " : ''}exec 3< <(${PRINT_OPTIONS}); exec -c "$@"`,
      ...this.#enter('--pid', '--ipc', `--mount=/proc/${process.pid}/fd/${await view}`),
      ...[program('bwrap'), '--args', '3', '--'],
      ...(tty ? [program('env'), '--default-signal=INT,QUIT'] : []),
      ...argv,
    )
    return { argv: whole, cwd: '/', env: asVariables(options), tty }
  }

  async close(): Promise<void> {
    if (this.alive) signal(this.#pid, 'SIGKILL')
    this.alive = false
    for (const pid of this.#bridges) signal(-pid, 'SIGKILL')
    await closeViews(this.#views)
    await this.#anchor.exited
  }
}
