import path from 'node:path'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import type { Environment } from '../system/environment.ts'
import { platform } from '../system/platform/current.ts'
import { TAG_VARIABLE } from '../system/platform/table.ts'
import { Terminal } from '../terminals/terminal.ts'
import { Command } from './command.ts'
import { ConfinedPrograms, type Bounds } from './confined-programs.ts'
import { agentEnvironment } from './environment.ts'
import type { Target } from './network/proxy.ts'
import { Output, type Masker } from './output.ts'
import type { Sandbox } from './sandbox.ts'
import { ThreadSandbox, type Prepared } from './thread-sandbox.ts'
import type { PreparedView } from './views/prepare.ts'
import type { View, ViewFile } from './views/view.ts'

export interface CommandsOptions extends Bounds {
  threadId: ThreadId
  cache: string
  untrusted: () => string[]
  masker?: Masker
}

export interface CommandRequest {
  terminalId: TerminalId
  session: number
  text: string
  cwd: string
  tty: boolean
  sandboxed: boolean
  byRule: boolean
  timeoutMs: number | null
  /** Ends the command and all that it left behind. */
  signal: AbortSignal
  /** Runs it in a private view, with `cwd` under the view's root. */
  view?: View | undefined
  /** Has the last word on the command's variables. */
  environment?: ((env: Environment) => Environment) | undefined
  /** A file that gets all the output, however short, in place of the session's log. */
  log?: string | undefined
  onOutput: (text: string) => void
}

/** Starts one thread's commands, and keeps those that are running or that the model has not heard the end of. */
export class Commands {
  readonly threadSandbox: ThreadSandbox
  readonly programs: ConfinedPrograms
  /** How many commands have been started. */
  started = 0
  #holds = 0
  readonly #sandbox: Sandbox
  readonly #options: CommandsOptions
  readonly #logs: string
  readonly #live = new Set<Command>()
  readonly #views = new Map<View, { preparedView: PreparedView; disposed: AbortSignal; commands: Command[] }>()
  readonly #sessions = new Map<number, Command>()

  constructor(sandbox: Sandbox, options: CommandsOptions) {
    this.#sandbox = sandbox
    this.#options = options
    this.#logs = sandbox.warrantHome.logs(options.threadId)
    this.programs = new ConfinedPrograms(sandbox, this, options)
    this.threadSandbox = new ThreadSandbox(sandbox, {
      readable: [this.#logs, sandbox.warrantHome.attachments(options.threadId)],
      cache: options.cache,
      untrusted: options.untrusted,
      protected: options.protected,
      authorize: (target, commandId) => this.#authorize(target, commandId),
    })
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

  async #authorize(target: Target, commandId: string | null): Promise<boolean> {
    const inside = this.live.filter(({ facts }) => facts.policy)
    const ofProgram = this.programs.authorize(target, commandId, inside.length > 0)
    if (ofProgram) return ofProgram
    // Some clients, git for one, do not pass on the name in the proxy's address.
    const command =
      inside.find(({ terminal }) => terminal.id === commandId) ?? inside.findLast(({ exit }) => !exit) ?? inside.at(-1)
    if (!command) return false
    const allowed = await command.holdFor(this.#options.authorize(target, command))
    if (allowed) command.reachedHosts.add(target.host)
    else command.refusedHosts.add(`${target.host}:${target.port}`)
    return allowed
  }

  async start(request: CommandRequest): Promise<Command> {
    const { terminalId: id, session, text, cwd, tty, environment } = request
    const viewed = request.view && this.#views.get(request.view)
    if (request.view && !viewed) throw new Refusal('The private view has ended.')
    if (viewed && !request.sandboxed) throw new Refusal('A command outside the sandbox cannot run in a private view.')
    const signal = viewed ? AbortSignal.any([request.signal, viewed.disposed]) : request.signal
    const { supervisor, terminals } = this.#sandbox
    const follow = await this.#options.gitWatch?.beforeStart(request.sandboxed ? this.#options.grants() : [])
    // Another process may have revoked a grant.
    await this.enforceGrants()
    const tag = `${supervisor.id}:${id}`
    const env = { ...agentEnvironment(this.#sandbox.environment, this.#options.keyNames(), tty), [TAG_VARIABLE]: tag }
    const { start, policy }: Prepared = request.sandboxed
      ? await this.threadSandbox.confine(
          { id, text, cwd, env, tty, signal, environment, preparedView: viewed?.preparedView },
          this.#options.grants,
        )
      : {
          start(onOutput) {
            const launch = platform.unconfined(text, { cwd, env: environment?.(env) ?? env, tty })
            return platform.startCommand(launch, supervisor, onOutput)
          },
          policy: null,
        }
    signal.throwIfAborted()

    const output = new Output(
      request.log ?? path.join(this.#logs, `${session}.log`),
      this.#options.masker,
      request.onOutput,
    )
    const terminal = await Terminal.start({
      id,
      threadId: this.#options.threadId,
      kind: 'command',
      title: text.slice(0, 200),
      tag,
      start,
      onOutput: (printed) => output.append(printed),
    })
    if (request.log) output.startLog()
    const command = new Command(
      { session, text, cwd, tty, byRule: request.byRule, policy },
      terminal,
      output,
      request.timeoutMs,
    )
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
    this.started++
    this.#live.add(command)
    viewed?.commands.push(command)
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
      const order = { project: root, files, copy, signal }
      const preparedView = await this.threadSandbox.prepareView(order, this.#options.grants).catch((error: unknown) => {
        signal.throwIfAborted()
        throw error instanceof Refusal ? error : new Refusal(`A private view could not be made (${messageOf(error)}).`)
      })
      const disposed = new AbortController()
      const commands: Command[] = []
      let disposing: Promise<void> | undefined
      const dispose = async (): Promise<void> => {
        disposed.abort(new Refusal('The private view has ended.'))
        await Promise.all(commands.filter(({ gone }) => !gone.aborted).map((command) => command.kill('stopped')))
        await preparedView.close()
        this.#views.delete(view)
        this.#closeIfIdle()
      }
      const view: View = {
        root: preparedView.root.path,
        written: preparedView.written,
        kind: preparedView.kind,
        wasRead: (file) => preparedView.placed.wasRead(file),
        wasRewritten: (file) => preparedView.placed.wasRewritten(file),
        dispose: () => (disposing ??= dispose()),
      }
      this.#views.set(view, { preparedView, disposed: disposed.signal, commands })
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
    if (!(await this.threadSandbox.exceeds(this.#options.grants()))) return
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
