import { spawn } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { Duplex } from 'node:stream'
import { Refusal } from '../../../shared/errors.ts'
import type { Enclosure, EnclosureOptions, Exposure, Launch, Policy } from '../backend.ts'
import { signal } from '../kill-tree.ts'
import { bash, CLOSE_INHERITED, findProgram, forPrintf, program, withoutInheritedDescriptors } from '../programs.ts'
import { guardArgs, OWN_DEVICES, viewOf } from './mounts.ts'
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
  const escaped = pieces.map(forPrintf)
  return Object.fromEntries(escaped.map((piece, index) => [`OPTIONS_${String(index).padStart(5, '0')}`, piece]))
}

/**
 * A thread's sandbox has three layers, each made by bubblewrap:
 *
 * 1. The anchor is process 1 of the thread's own network and process table. When it ends, every command does.
 * 2. The view is a mount namespace with only what is allowed. It is built again when the grants change.
 * 3. Each command gets a fresh copy of the view with git's guards on top, and no capabilities.
 *
 * Guards lie in folders that the agent can write. Mounted from inside the view, a link swapped in for one of them
 * leads to nothing that was not visible already.
 */
export class BubblewrapEnclosure implements Enclosure {
  readonly temporary = '/tmp'
  readonly buildsAhead = true
  alive = true
  proxyPort: number | null = null
  readonly #anchor: Service
  readonly #pid: number
  readonly #options: EnclosureOptions
  readonly #masked: Exposure[]
  readonly #views = new Map<string, Promise<number>>()
  readonly #bridges = new Set<number>()

  static async open(options: EnclosureOptions, masked: Exposure[]): Promise<BubblewrapEnclosure> {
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
    const enclosure = new BubblewrapEnclosure(anchor, options, masked)
    try {
      await enclosure.#bridgeProxy()
    } catch (error) {
      await enclosure.close()
      throw error
    }
    return enclosure
  }

  private constructor(anchor: Service, options: EnclosureOptions, masked: Exposure[]) {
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
    const forget = this.#options.runtime.adopt(pid)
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

  /** Returns a descriptor that keeps the mount namespace alive after its builder has gone. */
  async #buildView(args: string[]): Promise<number> {
    const builder = await startService(
      withoutInheritedDescriptors([
        ...this.#enter('--pid', '--mount'),
        ...[program('bwrap'), '--unshare-user', '--cap-drop', 'ALL', ...args, '--'],
        ...bash('echo "built by $$"; read -r'),
      ]),
      /^built by (\d+)\n/m,
    )
    try {
      return openSync(`/proc/${this.#pid}/root/proc/${builder.match[1]}/ns/mnt`, 'r')
    } finally {
      builder.child.stdin?.end()
    }
  }

  async wrap({ exposures, guards }: Policy, { argv, cwd, env, tty }: Launch): Promise<Launch> {
    const { args, fingerprint } = viewOf([...exposures, ...this.#masked], this.#options.temporary, tty)
    // Older views stay open until the end, since a command may be about to enter one.
    const view = this.#views.get(fingerprint) ?? this.#buildView(args)
    this.#views.set(fingerprint, view)
    view.catch(() => this.#views.delete(fingerprint))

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
    const views = await Promise.allSettled(this.#views.values())
    this.#views.clear()
    for (const view of views) if (view.status === 'fulfilled') closeSync(view.value)
    await this.#anchor.exited
  }
}
