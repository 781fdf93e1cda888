import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { Duplex } from 'node:stream'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { signal } from '../../system/kill-tree.ts'
import { localhostPorts } from '../../system/platform/linux-processes.ts'
import type { Launch } from '../../system/process.ts'
import { bash, CLOSE_INHERITED, findProgram, forPrintf, program, withoutInherited } from '../../system/programs.ts'
import { withRawBytes } from '../../system/raw-paths.ts'
import type { RunningSandbox, OpenOptions, Exposure, Overlay, Overlays, Policy } from '../backend.ts'
import { guardArgs, mountOverlays, OWN_DEVICES, viewOf } from './mounts.ts'
import { startService, type Service } from './service.ts'

/** Above the range that the kernel hands out, and unlikely to be wanted by a project. */
const PROXY_PORT = 61_080
/** A namespace in which the user is root, and so may mount. */
const AS_ROOT = ['--uid', '0', '--gid', '0', '--dev-bind', '/', '/']

// Any user of the machine can read a command line, so options reach bubblewrap through variables and a pipe.
const PRINT_OPTIONS = 'for name in ${!OPTIONS_@}; do printf %b "${!name}"; done'

/** A variable holds at most 128 KB and no NUL. Few and long ones cost less than one for each option. */
function asVariables(options: string[]): Record<string, string> {
  if (options.some((option) => option.includes('\0'))) throw new Refusal('A path or variable holds a NUL character.')
  const pieces = `${options.join('\0')}\0`.match(/[^]{1,20000}/gu) ?? []
  const escaped = pieces.map((piece) => withRawBytes(forPrintf(piece)))
  return Object.fromEntries(escaped.map((piece, index) => [`OPTIONS_${String(index).padStart(5, '0')}`, piece]))
}

/** The last layer: one command's own bubblewrap, which `enter` starts in its view. */
function launchIn(enter: string[], { guards }: Policy, { argv, cwd, env, tty }: Launch): Launch {
  const options = [
    ...['--unshare-user', '--cap-drop', 'ALL', '--dev-bind', '/', '/'],
    ...(tty ? OWN_DEVICES : []),
    ...['--tmpfs', '/dev/shm'],
    // Root owns the kernel's switches all over /proc, and needs no capability for many of them.
    ...(process.getuid?.() === 0 ? ['--remount-ro', '/proc'] : []),
    ...guards.flatMap(guardArgs),
    // Set this late so that LD_PRELOAD or BASH_ENV cannot reach the programs that build the sandbox.
    ...Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : ['--setenv', name, value])),
    ...['--chdir', cwd],
  ]
  // Ctrl-C goes to the whole foreground group, and must end the command, not the programs that wait for it.
  const whole = bash(
    `${CLOSE_INHERITED}; ${tty ? "trap '' INT QUIT; " : ''}exec 3< <(${PRINT_OPTIONS}); exec -c "$@"`,
    ...[...enter, program('bwrap'), '--args', '3', '--'],
    ...(tty ? [program('env'), '--default-signal=INT,QUIT'] : []),
    ...argv,
  )
  return { argv: whole, cwd: '/', env: asVariables(options), tty }
}

const nsenter = (pid: number | string, ...namespaces: string[]): string[] => [
  ...[program('nsenter'), `--target=${pid}`, '--user', '--preserve-credentials'],
  ...[...namespaces, '--'],
]

const heldMounts = (descriptor: number): string => `--mount=/proc/${process.pid}/fd/${descriptor}`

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
export async function openBubblewrap(options: OpenOptions, masked: Exposure[]): Promise<RunningSandbox> {
  const { supervisor, temporary, proxySocket } = options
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
  const enter = (...namespaces: string[]): string[] => nsenter(anchor.pid, '--net', ...namespaces)
  const bridges = new Set<number>()

  function adoptBridge(child: Service['child']): void {
    const { pid } = child
    if (pid === undefined) return
    bridges.add(pid)
    child.once('close', supervisor.adopt(pid)).once('close', () => bridges.delete(pid))
  }

  function connect(port: number): Duplex {
    // A server may listen on either loopback address. Without shut-down, socat would not pass on its closing.
    const relay = '"$1" -t 60 STDIN!!STDOUT,shut-down'
    const script = `${CLOSE_INHERITED}; ${relay} TCP4:127.0.0.1:$2 || ${relay} "TCP6:[::1]:$2"`
    const [file = '', ...args] = [...enter(), ...bash(script, program('socat'), String(port))]
    const child = spawn(file, args, { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'pipe', 'ignore'] })
    adoptBridge(child)
    const stream = Duplex.from({ readable: child.stdout, writable: child.stdin })
    child.once('error', (error) => stream.destroy(error))
    return stream
  }

  /** Passes on each connection to a port of the thread's loopback. */
  async function bridge(listen: string, to: string): Promise<Service['child']> {
    const socat = [program('socat'), '-d', '-d', '-t', '60', `${listen},fork,reuseaddr,nodelay,backlog=256`, to]
    const { child } = await startService(withoutInherited([...enter(), ...socat]), /listening on/)
    adoptBridge(child)
    if (!running.alive) child.kill('SIGKILL')
    return child
  }

  async function leadOut(port: number) {
    const to = `PROXY:127.0.0.1:localhost:${port},proxyport=${PROXY_PORT},nodelay`
    // On every address of both kinds, it cannot listen beside a server of the thread's, and take some of its clients.
    const child = await bridge(`TCP6-LISTEN:${port},ipv6only=0`, to)
      .catch((error: unknown) => (messageOf(error).includes('in use') ? null : bridge(`TCP4-LISTEN:${port}`, to)))
      .catch(() => null)
    // Each connection has a process of its own, and goes on.
    return child && (async () => child.kill('SIGKILL') && once(child, 'exit'))
  }

  /** Makes a mount namespace from `base`, and lends the process in it, by its folder in /proc and its id inside. */
  async function build<Result>(base: string, args: string[], borrow: (proc: string, pid: number) => Promise<Result>) {
    const bubblewrap = [program('bwrap'), '--unshare-user', '--cap-drop', 'ALL', ...args, '--']
    const argv = [...enter('--pid', base), ...bubblewrap, ...bash('echo "built by $$"; read -r')]
    const { child, pid } = await startService(withoutInherited(argv), /^built by (\d+)\n/m)
    return borrow(`/proc/${anchor.pid}/root/proc/${pid}`, pid).finally(() => child.stdin?.end())
  }

  /** The views that are built from one mount namespace. */
  function viewsOn(base: string): Pick<RunningSandbox, 'wrap' | 'close'> {
    /** By fingerprint, the descriptors that keep them alive after their builders have gone. */
    const views = new Map<string, Promise<number>>()
    return {
      async wrap(policy, launch) {
        const { args, fingerprint } = viewOf([...policy.exposures, ...masked], temporary, launch.tty, policy.empty)
        // Older views stay open until the end, since a command may be about to enter one.
        const view = views.get(fingerprint) ?? build(base, args, async (proc) => openSync(`${proc}/ns/mnt`, 'r'))
        views.set(fingerprint, view)
        view.catch(() => views.delete(fingerprint))
        return launchIn(enter('--pid', '--ipc', heldMounts(await view)), policy, launch)
      },
      async close() {
        const settling = Promise.allSettled(views.values())
        views.clear()
        for (const view of await settling) if (view.status === 'fulfilled') closeSync(view.value)
      },
    }
  }

  const overlay = (overlays: Overlay[]): Promise<Overlays> =>
    build('--mount', AS_ROOT, async (proc, pid) => {
      // Joined from outside, as the anchor is: bubblewrap's own children have no capabilities.
      const join = [...enter('--pid', '--mount'), ...nsenter(pid, '--mount')]
      await startService([...join, ...mountOverlays(overlays)], /^mounted\n/m)
      const [namespace, root] = [await open(`${proc}/ns/mnt`), await open(`${proc}/root`)]
      const views = viewsOn(heldMounts(namespace.fd))
      return {
        reach: (merged) => `/proc/self/fd/${root.fd}${merged}`,
        wrap: views.wrap,
        close: () => Promise.all([views.close(), root.close(), namespace.close()]),
      }
    })

  const views = viewsOn('--mount')
  async function close(): Promise<void> {
    if (running.alive) signal(anchor.pid, 'SIGKILL')
    running.alive = false
    for (const pid of bridges) signal(-pid, 'SIGKILL')
    await views.close()
    await anchor.exited
  }

  const socat = proxySocket && findProgram('socat')
  const proxyPort = socat ? PROXY_PORT : null
  const network = { proxyPort, connect, usersPorts: localhostPorts, leadOut }
  const running = { alive: true, buildsAhead: true, ...network, overlay, wrap: views.wrap, close }
  anchor.child.once('exit', () => (running.alive = false))
  if (!socat) return running
  try {
    await bridge(`TCP4-LISTEN:${PROXY_PORT},bind=127.0.0.1`, `UNIX-CONNECT:"${proxySocket}"`)
    return running
  } catch (error) {
    await close()
    throw error
  }
}
