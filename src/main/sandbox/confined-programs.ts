import { lstatSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import type { Environment } from '../system/environment.ts'
import { TAG_VARIABLE } from '../system/platform/table.ts'
import type { Launch } from '../system/process.ts'
import { spawnSubprocess } from '../system/subprocess/spawned.ts'
import type { Subprocess, Report } from '../system/subprocess/subprocess.ts'
import type { Policy, Granted } from './backend.ts'
import { agentEnvironment } from './environment.ts'
import type { Target } from './network/proxy.ts'
import { findObstacle } from './obstacle.ts'
import type { Sandbox } from './sandbox.ts'
import type { ThreadSandbox } from './thread-sandbox.ts'

/** Whatever wants to reach a host: a command, or a program of Warrant's in the sandbox. */
export interface Asker {
  readonly facts: { text: string }
  readonly gone: AbortSignal
  readonly refusedHosts: Set<string>
  readonly denialMessages: string[]
}

/** A command or a program, for whoever follows what could have written a file. */
export interface Run {
  readonly facts: { policy: Policy | null }
  readonly gone: AbortSignal
  readonly exited?: Promise<unknown>
  readonly terminal?: { outlived: boolean }
}

/** Hears of each run. `beforeStart` is awaited, and what it returns is given the run once that exists. */
export interface RunWatch {
  beforeStart(grants: Granted[]): Promise<(run: Run) => void>
}

export interface ProgramOrder {
  /** What a question about a host calls it. */
  text: string
  argv: string[]
  cwd: string
  /** In addition to those of a command. */
  variables: Environment
  /** Hears of each question about a host that it waits for. */
  onQuestion?: (answered: Promise<unknown>) => void
  /** The sandbox is about to be shut, because its access was narrowed. */
  onRevoked?: () => void
}

export interface ConfinedProgram {
  launch: Launch
  /** The value that marks its processes. */
  tag: string
  readonly reachedHosts: Set<string>
  /** What the sandbox had to do with a failure that printed this, if anything. A refused host is told of once. */
  obstacle(output: string, exitCode: number): string | null
  /** Its folders, or what is guarded in them, are no longer what a new command would get. */
  isOutdated(): Promise<boolean>
  /** Call once it has ended. */
  release(): void
}

type Live = Asker & Run & Pick<ConfinedProgram, 'reachedHosts'> & { order: ProgramOrder }

/** The thread's commands, whose sandbox the programs share. */
interface Owner {
  readonly threadSandbox: ThreadSandbox
  enforceGrants(): Promise<void>
  keepingSandbox<Result>(work: () => Promise<Result>): Promise<Result>
}

/** What a thread's commands and programs may do. */
export interface Bounds {
  grants: () => Granted[]
  /** What must stay as it is inside the folders that may be written. */
  protected?: () => string[]
  /** The variables that hold a model's key or an MCP server's token. */
  keyNames(): string[]
  authorize(target: Target, asker: Asker): Promise<boolean>
  gitWatch?: RunWatch
}

/** A guard is lost when its file is replaced, as the user's git does with its config. */
const birthsOf = ({ guards }: Policy) =>
  guards.map(({ path, kind }) => kind === 'read-only' && lstatSync(path, { throwIfNoEntry: false })?.birthtimeMs)

/** Programs that Warrant talks to itself, such as git or an MCP server, in the sandbox of a thread's commands. */
export class ConfinedPrograms {
  readonly #sandbox: Sandbox
  readonly #commands: Owner
  readonly #options: Bounds
  readonly #live = new Map<string, Live>()
  readonly #outside = new Set<{ isAllowed: () => boolean; end: () => void }>()

  constructor(sandbox: Sandbox, commands: Owner, options: Bounds) {
    this.#sandbox = sandbox
    this.#commands = commands
    this.#options = options
  }

  /** The caller starts it. The sandbox stays open until it is released. */
  async prepare(order: ProgramOrder): Promise<ConfinedProgram> {
    const { supervisor, warrantHome, backend, environment } = this.#sandbox
    const { grants, gitWatch } = this.#options
    const { text, argv, cwd, variables } = order
    const id = crypto.randomUUID()
    const tag = `${supervisor.id}:${id}`
    const gone = new AbortController()
    const released = Promise.withResolvers<void>()
    const release = (): void => {
      this.#live.delete(id)
      gone.abort()
      released.resolve()
    }
    const confine = () =>
      this.#commands.threadSandbox.confine(
        {
          ...{ id, text, cwd, tty: false, signal: gone.signal, preparedView: undefined },
          env: agentEnvironment(environment, this.#options.keyNames(), false),
          environment: (usual) => ({ ...usual, ...variables, [TAG_VARIABLE]: tag }),
        },
        grants,
      )
    void this.#commands.keepingSandbox(() => released.promise)
    try {
      const follow = await gitWatch?.beforeStart(grants())
      await this.#commands.enforceGrants()
      const { policy, wrap } = await confine()
      const [reachedHosts, refusedHosts] = [new Set<string>(), new Set<string>()]
      const live = { order, facts: { text, policy }, gone: gone.signal, reachedHosts, refusedHosts, denialMessages: [] }
      this.#live.set(id, live)
      follow?.(live)
      const mounted = birthsOf(policy)
      const obstacle = (output: string, exitCode: number): string | null => {
        const where = { cwd, policy, warrantHome, systemFolders: backend?.systemFolders ?? [] }
        const unkept = this.#options.protected?.() ?? []
        const finding = findObstacle({ ...where, unkept, output, exitCode, refusedHosts: [...refusedHosts] })
        refusedHosts.clear()
        return finding?.certain ? finding.cause : null
      }
      const isOutdated = async (): Promise<boolean> =>
        gone.signal.aborted || !isDeepStrictEqual([policy, mounted], [(await confine()).policy, birthsOf(policy)])
      return { launch: await wrap(argv), tag, reachedHosts, obstacle, isOutdated, release }
    } catch (error) {
      release()
      throw error
    }
  }

  /** Runs a subprocess to its end. Its `env` comes on top of a command's. */
  async run(subprocess: Subprocess, text: string): Promise<Report> {
    const program = await this.prepare({ text, argv: subprocess.argv, cwd: subprocess.cwd, variables: subprocess.env })
    try {
      subprocess.signal?.throwIfAborted()
      const report = await spawnSubprocess({ ...subprocess, ...program.launch })
      const cause = report.code ? program.obstacle(report.stderr, report.code) : null
      return cause ? { ...report, stderr: `${report.stderr.trimEnd()}\n\nThis ran in the sandbox. ${cause}` } : report
    } finally {
      program.release()
    }
  }

  /** For a program that Full access let out of the sandbox. Returns the function to call once it has ended. */
  keepOutside(isAllowed: () => boolean, end: () => void): () => void {
    const program = { isAllowed, end }
    this.#outside.add(program)
    return () => void this.#outside.delete(program)
  }

  enforceMode(): void {
    for (const { isAllowed, end } of this.#outside) if (!isAllowed()) end()
  }

  /** Null unless the connection is a program's. One that names nobody is, while no command runs. */
  authorize(target: Target, id: string | null, commandsRun: boolean): Promise<boolean> | null {
    const live = this.#live.get(id ?? '') ?? (commandsRun ? undefined : [...this.#live.values()].at(-1))
    if (!live) return null
    const answered = this.#options.authorize(target, live).then((allowed) => {
      if (allowed) live.reachedHosts.add(target.host)
      else live.refusedHosts.add(`${target.host}:${target.port}`)
      return allowed
    })
    live.order.onQuestion?.(answered)
    return answered
  }

  revoke(): void {
    for (const { order } of this.#live.values()) order.onRevoked?.()
  }
}
