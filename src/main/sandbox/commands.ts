import path from 'node:path'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { Terminal } from '../terminals/terminal.ts'
import { Command, type CommandFacts } from './command.ts'
import type { Order } from './confinement.ts'
import { ConfinedPrograms } from './confined-programs.ts'
import { localTarget } from './network/local-servers.ts'
import type { Target } from './network/route.ts'
import type { CommandsOptions } from './options.ts'
import { Output } from './output.ts'
import type { Sandbox } from './sandbox.ts'
import { ThreadSandbox } from './thread-sandbox.ts'
import type { View, ViewFile } from './views/view.ts'

export interface CommandRequest extends Omit<CommandFacts, 'policy'>, Pick<Order, 'environment'> {
  sandboxed: boolean
  timeoutMs: number | null
  /** Ends the command and all that it left behind. */
  signal: AbortSignal
  /** A file that gets all the output, however short, in place of the session's log. */
  log?: string | undefined
  onOutput: (text: string) => void
}

/** By then a turn's first request has left. */
const FIRST_REQUEST_MS = 150

/** Starts one thread's commands, and keeps those that are running or that the model has not heard the end of. */
export class Commands {
  readonly threadSandbox: ThreadSandbox
  readonly programs: ConfinedPrograms
  /** How many commands have been started. */
  started = 0
  #holds = 0
  readonly #sandbox: Sandbox
  readonly #options: CommandsOptions
  readonly #live = new Set<Command>()
  /** Each with the signal that it is being disposed of. */
  readonly #views = new Map<View, AbortSignal>()
  readonly #sessions = new Map<number, Command>()

  constructor(sandbox: Sandbox, options: CommandsOptions) {
    this.#sandbox = sandbox
    this.#options = options
    this.threadSandbox = new ThreadSandbox(sandbox, options, (id) => this.#askerOf(id))
    this.programs = new ConfinedPrograms(this, options)
  }

  get live(): Command[] {
    return [...this.#live]
  }

  /** A command is running, or has left a process behind. One that has only just exited does not count. */
  get inBackground(): boolean {
    return this.live.some(({ exit, terminal }) => !exit || terminal.outlived)
  }

  /** Like `inBackground`, but it looks first, and so sees what a command has only just left behind. */
  async stillRunning(): Promise<boolean> {
    if (this.#live.size > 0) await this.#sandbox.terminals.scanProcesses()
    return this.#live.size > 0
  }

  /** Whose a connection to the proxy is. Some clients, git for one, do not pass on the id in the proxy's address. */
  #askerOf(id: string | null) {
    const programs = this.programs.live
    const inside = this.live.filter(({ facts }) => facts.policy)
    const named = programs.get(id ?? '') ?? inside.find(({ terminal }) => terminal.id === id)
    return named ?? inside.findLast(({ exit }) => !exit) ?? inside.at(-1) ?? [...programs.values()].at(-1)
  }

  async start(request: CommandRequest): Promise<Command> {
    const { sandboxed, timeoutMs, signal: stopped, environment, log, onOutput, ...facts } = request
    const { terminalId: id, session, text, view } = facts
    const { threadId, gitWatch, grants, masker } = this.#options
    const { supervisor, terminals, warrantHome } = this.#sandbox
    const disposed = view && this.#views.get(view)
    if (view && !disposed) throw new Refusal('The private view has ended.')
    if (view && !sandboxed) throw new Refusal('A command outside the sandbox cannot run in a private view.')
    const signal = disposed ? AbortSignal.any([stopped, disposed]) : stopped
    const follow = await gitWatch?.beforeStart(sandboxed ? grants() : [])
    // Another process may have revoked a grant.
    await this.enforceGrants()
    const order = { ...facts, id, signal, environment }
    const { tag, policy, start, started } = sandboxed
      ? await this.threadSandbox.confine(order)
      : await this.threadSandbox.letOut(order)
    signal.throwIfAborted()

    const output = new Output(log ?? path.join(warrantHome.logs(threadId), `${session}.log`), masker, onOutput)
    const about = { id, threadId, tag, kind: 'command', title: text.slice(0, 200) } as const
    const terminal = await Terminal.start(about, start, (printed) => output.append(printed))
    if (log) output.startLog()
    const command = new Command({ ...facts, policy }, terminal, output, timeoutMs)
    const forget = supervisor.adopt(terminal.process.pid, tag)
    const stop = (): void => void command.kill('stopped')
    signal.addEventListener('abort', stop)
    terminal.once('gone', () => {
      signal.removeEventListener('abort', stop)
      this.#live.delete(command)
      forget()
      this.#closeIfIdle()
    })
    follow?.(command)
    started?.(command)
    this.started++
    this.#live.add(command)
    this.#sessions.set(session, command)
    terminals.add(terminal)
    if (signal.aborted) stop()
    return command
  }

  /**
   * The project at `root`, with `files` put in place. It keeps the sandbox open until it is disposed of. In an overlay,
   * renaming one of the project's folders fails with EXDEV, so a command that met with that needs `copy`.
   */
  async openView(root: string, files: ViewFile[], signal: AbortSignal, { copy = false } = {}): Promise<View> {
    const status = await this.#sandbox.status()
    if (status.state === 'off') throw new Refusal(`A private view needs the sandbox. ${status.cause}`)
    await this.enforceGrants()
    return this.keepingSandbox(async () => {
      const made = await this.threadSandbox.makeView({ project: root, files, copy, signal }).catch((error: unknown) => {
        signal.throwIfAborted()
        throw error instanceof Refusal ? error : new Refusal(`A private view could not be made (${messageOf(error)}).`)
      })
      const disposed = new AbortController()
      let disposing: Promise<void> | undefined
      const dispose = async (): Promise<void> => {
        disposed.abort(new Refusal('The private view has ended.'))
        await Promise.all(this.live.filter(({ facts }) => facts.view === view).map((each) => each.kill('stopped')))
        await made.dispose()
        this.#views.delete(view)
        this.#closeIfIdle()
      }
      const view: View = { ...made, dispose: () => (disposing ??= dispose()) }
      this.#views.set(view, disposed.signal)
      return view
    })
  }

  /** Keeps the sandbox open between the commands of a turn. An idle thread holds no process. */
  async keepingSandbox<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#holds++
    try {
      return await work()
    } finally {
      this.#holds--
      this.#closeIfIdle()
    }
  }

  /**
   * Copies of the user's caches take a while to mount, so a turn has that done while the model thinks. What fails here
   * fails again for the command that needs it, which then says why.
   */
  warmUp(cwd: string): void {
    const { environment: env, warrantHome } = this.#sandbox
    const warm = async (): Promise<void> => {
      const [{ hasCaches }, { state }] = await Promise.all([import('./toolchains/find.ts'), this.#sandbox.status()])
      const shell = { env, home: warrantHome.user, platform: process.platform, granted: [] }
      if (state === 'on' && this.#holds > 0 && hasCaches(shell))
        await this.keepingSandbox(() => this.threadSandbox.warmUp(cwd))
    }
    setTimeout(() => void warm().catch(() => {}), FIRST_REQUEST_MS).unref()
  }

  #closeIfIdle(): void {
    if (this.#holds > 0 || this.#views.size > 0) return
    void (this.#live.size === 0 ? this.threadSandbox.close() : this.threadSandbox.dismissStandby())
  }

  session(id: number): Command {
    const command = this.#sessions.get(id)
    if (command) return command
    const known = [...this.#sessions.keys()].join(', ') || 'none'
    throw new Refusal(`there is no session ${id}: it has ended, or Warrant was restarted. Open sessions: ${known}.`)
  }

  /** Call once the model has been told of the exit. */
  forget(command: Command): void {
    this.#sessions.delete(command.facts.session)
  }

  /** Ends what runs in the sandbox if it could reach more than is granted now. */
  async enforceGrants(): Promise<void> {
    this.programs.enforceMode()
    if (await this.threadSandbox.exceeds(this.#options.grants())) await this.#revoke()
  }

  /** Cuts the connections to revoked hosts. Those that a policy lets past the proxy end only with their commands. */
  async disconnect(revoked: (target: Target) => boolean): Promise<void> {
    await this.threadSandbox.disconnect(revoked)
    const ports = [...this.live, ...this.programs.live.values()].flatMap(({ facts }) => facts.policy?.ports ?? [])
    if (ports.map(localTarget).some(revoked)) await this.#revoke()
  }

  async #revoke(): Promise<void> {
    this.programs.revoke()
    const killed = this.live.filter(({ facts }) => facts.policy).map((command) => command.kill('revoked'))
    await Promise.all([...killed, this.threadSandbox.close()])
  }

  async close(): Promise<void> {
    this.programs.revoke()
    await Promise.all([...this.live.map((command) => command.kill('stopped')), this.threadSandbox.close()])
    await Promise.all(this.live.map(({ exited }) => exited))
    await Promise.all([...this.#views.keys()].map((view) => view.dispose()))
  }
}
