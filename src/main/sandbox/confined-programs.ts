import { once } from 'node:events'
import { isDeepStrictEqual } from 'node:util'
import { statOf } from '../system/disk.ts'
import type { Environment } from '../system/environment.ts'
import { TAG_VARIABLE } from '../system/platform/table.ts'
import type { Launch } from '../system/process.ts'
import { spawnSubprocess } from '../system/subprocess/spawned.ts'
import type { Subprocess, Report } from '../system/subprocess/subprocess.ts'
import type { Policy } from './backend.ts'
import type { Run } from './command.ts'
import type { CommandsOptions } from './options.ts'
import type { ThreadSandbox } from './thread-sandbox.ts'

export interface ProgramOrder extends Pick<Run, 'onQuestion'> {
  /** What a question about a host calls it. */
  text: string
  argv: string[]
  cwd: string
  /** In addition to those of a command. */
  variables: Environment
  /** The sandbox is about to be shut, because its access was narrowed. */
  onRevoked?: () => void
}

export interface ConfinedProgram extends Pick<Run, 'reachedHosts'> {
  launch: Launch
  /** The value that marks its processes. */
  tag: string
  /** What the sandbox had to do with a failure that printed this, if anything. A refused host is told of once. */
  obstacle(output: string, exitCode: number): string | null
  /** Its folders, or what is guarded in them, are no longer what a new command would get. */
  isOutdated(): Promise<boolean>
  /** Call once it has ended. */
  release(): void
}

/** The thread's commands, whose sandbox the programs share. */
interface Owner {
  readonly threadSandbox: ThreadSandbox
  enforceGrants(): Promise<void>
  keepingSandbox(work: () => Promise<unknown>): Promise<unknown>
}

/** A guard is lost when its file is replaced, as the user's git does with its config. */
const birthsOf = ({ guards }: Policy) =>
  guards.map(({ path, kind }) => kind === 'read-only' && statOf(path)?.birthtimeMs)

/** Programs that Warrant talks to itself, such as git or an MCP server, in the sandbox of a thread's commands. */
export class ConfinedPrograms {
  /** By the id in the proxy's address. */
  readonly live = new Map<string, Run & Pick<ProgramOrder, 'onRevoked'>>()
  readonly #commands: Owner
  readonly #options: CommandsOptions
  readonly #outside = new Set<{ isAllowed: () => boolean; end: () => void }>()

  constructor(commands: Owner, options: CommandsOptions) {
    this.#commands = commands
    this.#options = options
  }

  /** The caller starts it. The sandbox stays open until it is released. */
  async prepare({ text, argv, cwd, variables, ...listeners }: ProgramOrder): Promise<ConfinedProgram> {
    await this.#options.arrived?.()
    const { threadSandbox } = this.#commands
    const id = crypto.randomUUID()
    const released = new AbortController()
    const gone = released.signal
    const release = (): void => {
      this.live.delete(id)
      released.abort()
    }
    const environment = (usual: Environment) => ({ ...usual, ...variables, [TAG_VARIABLE]: usual[TAG_VARIABLE] })
    const confine = () => threadSandbox.confine({ id, text, cwd, tty: false, signal: gone, environment })
    void this.#commands.keepingSandbox(() => once(gone, 'abort'))
    try {
      const follow = await this.#options.gitWatch?.beforeStart(this.#options.grants())
      await this.#commands.enforceGrants()
      const { tag, policy, wrap, started } = await confine()
      const [reachedHosts, refusedHosts] = [new Set<string>(), new Set<string>()]
      const run = { ...listeners, facts: { text, cwd, policy }, gone, reachedHosts, refusedHosts, denialMessages: [] }
      this.live.set(id, run)
      follow?.(run)
      started(run)
      const mounted = birthsOf(policy)
      const obstacle = (output: string, exitCode: number): string | null => {
        const finding = threadSandbox.obstacleOf(run, output, exitCode)
        refusedHosts.clear()
        return finding?.certain ? finding.cause : null
      }
      const isOutdated = async (): Promise<boolean> =>
        gone.aborted || !isDeepStrictEqual([policy, mounted], [(await confine()).policy, birthsOf(policy)])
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

  revoke(): void {
    for (const { onRevoked } of this.live.values()) onRevoked?.()
  }
}
