import { mkdirSync, mkdtempSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { isInside } from '../system/paths.ts'
import { platform } from '../system/platform/current.ts'
import type { Launch, OnOutput, Process } from '../system/process.ts'
import { bash, bundledPrograms } from '../system/programs.ts'
import { removeTree } from '../system/remove-tree.ts'
import type { RunningSandbox, Granted, Policy } from './backend.ts'
import type { Run } from './command.ts'
import { confinementOf, marked, partsOf, writes, type Order } from './confinement.ts'
import { makeGuardable } from './git-watch/untouchable.ts'
import { LocalServers } from './network/local-servers.ts'
import type { Target } from './network/route.ts'
import { isWarrants } from './network/warrant-ports.ts'
import { findObstacle, type Finding } from './obstacle.ts'
import { openFor, shut, type Opened } from './opened.ts'
import type { CommandsOptions } from './options.ts'
import { accessTo, covers, policyFor, stillReal } from './policy.ts'
import type { Sandbox } from './sandbox.ts'
import { copiesBeside } from './toolchains/copies.ts'
import type { View, ViewOrder } from './views/view.ts'

interface Confined {
  tag: string
  policy: Policy
  start: (onOutput: OnOutput) => Promise<Process>
  /** For a program that the caller starts itself. */
  wrap: (argv: string[]) => Promise<Launch>
  /** Call once it runs. */
  started: (run: Run) => void
}

/** One thread's sandbox: opened on demand, and shut when it is idle or holds more than is granted now. */
export class ThreadSandbox {
  readonly #sandbox: Sandbox
  readonly #options: CommandsOptions
  readonly #askerOf: (id: string | null) => Run | undefined
  readonly #servers: LocalServers
  #temporary: string | undefined
  #opened: Promise<Opened> | undefined

  constructor(sandbox: Sandbox, options: CommandsOptions, askerOf: (id: string | null) => Run | undefined) {
    this.#sandbox = sandbox
    this.#options = options
    this.#askerOf = askerOf
    this.#servers = new LocalServers({
      allows: options.allows ?? (() => false),
      ask: options.authorize,
      isWarrants: (target) => isWarrants(sandbox.warrantHome, target),
      scan: () => sandbox.terminals.scanProcesses(),
    })
  }

  /** The thread's temporary folder, by its real name. It outlasts the running sandbox. */
  get temporary(): string {
    const folder = this.#temporary ?? path.join(mkdtempSync(path.join(this.#sandbox.supervisor.folder, 't')), 'tmp')
    if (!this.#temporary) mkdirSync(folder)
    return (this.#temporary = folder)
  }

  /** The same folder, by the name that a sandboxed command knows it. */
  get temporaryInside(): string {
    return this.#sandbox.backend?.temporary ?? this.temporary
  }

  readonly #authorize = async (target: Target, id: string | null): Promise<boolean> => {
    const asker = this.#askerOf(id)
    if (!asker || isWarrants(this.#sandbox.warrantHome, target)) return false
    const answered = this.#options.authorize(target, asker)
    asker.onQuestion?.(answered)
    const allowed = await answered
    if (allowed) asker.reachedHosts.add(target.host)
    else asker.refusedHosts.add(`${target.host}:${target.port}`)
    return allowed
  }

  async open(cwd: string): Promise<Opened> {
    const place = { cwd, temporary: this.temporary, authorize: this.#authorize }
    const opening = (this.#opened ??= openFor(this.#sandbox, this.#options, place))
    const opened = await opening.catch((error: unknown) => {
      if (this.#opened === opening) this.#opened = undefined
      throw error
    })
    if (opened.running.alive) return opened
    if (this.#opened === opening) await this.close()
    return this.open(cwd)
  }

  async warmUp(cwd: string): Promise<void> {
    const { toolchains } = await this.open(cwd)
    await toolchains.mount(this.#copiesFor(this.#options.grants()))
  }

  async #current(): Promise<Opened | undefined> {
    return this.#opened?.catch(() => undefined)
  }

  /** Where the thread's copies of the user's caches are. */
  #copiesFor(grants: readonly Granted[]): string {
    return writes(grants) ? copiesBeside(this.#options.cache) : path.join(this.temporary, '../copies')
  }

  async makeView(order: ViewOrder): Promise<View> {
    const { project } = order
    const [opened, { prepareView }] = await Promise.all([this.open(project), import('./views/prepare.ts')])
    const parts = partsOf(this.#sandbox, this.#options, opened)
    const { exposures } = policyFor({ ...parts, toolchains: [], provided: [] })
    if (!stillReal({ path: project }) || accessTo(exposures, project) === 'hidden')
      throw new Refusal(`${project} is not a folder that this thread may read.`)
    const granted = [...this.#options.untrusted(), ...parts.grants.map((grant) => grant.path)]
    const cache = await realpath(this.#options.cache)
    const { running } = opened
    const ofTools = { pieces: opened.toolchains.found.pieces, copies: this.#copiesFor(parts.grants) }
    const options = { ...order, ...parts, ...ofTools, granted, cache, seesCache: writes(parts.grants), running }
    return prepareView(options, this.#sandbox)
  }

  /** Makes a command ready to start outside the sandbox. */
  async letOut(order: Order) {
    const { text, cwd, tty, environment } = order
    const { tag, env } = marked(this.#sandbox, this.#options, order, await bundledPrograms())
    const start = (onOutput: OnOutput): Promise<Process> => {
      const launch = platform.unconfined(text, { cwd, env: environment?.(env) ?? env, tty })
      return platform.startCommand(launch, this.#sandbox.supervisor, onOutput)
    }
    return { tag, policy: null, start, started: null }
  }

  /** Makes a command ready to start in the sandbox. */
  async confine(order: Order): Promise<Confined> {
    const { id, text, tty, signal, environment, view } = order
    const { supervisor, gitSettings } = this.#sandbox
    const copies = this.#copiesFor(this.#options.grants())
    const [[opened, mounted], bundled, ofGit] = await Promise.all([
      this.open(order.cwd).then(async (open) => {
        if (writes(this.#options.grants())) await open.toolchains.cloneFor(text, copies, signal)
        return [open, view ? null : await open.toolchains.mount(copies)] as const
      }),
      bundledPrograms(),
      view ? [] : makeGuardable(gitSettings, this.#options.grants()),
    ])
    const { running, standby } = opened
    const servers = this.#servers
    const ports = await servers.prepare(running, order, this.#sandbox.environment)
    const parts = partsOf(this.#sandbox, this.#options, opened)
    // The mode changed meanwhile.
    if (copies !== this.#copiesFor(parts.grants)) return this.confine(order)
    const temporary = this.temporaryInside
    const {
      tag,
      env,
      policy: equipped,
    } = confinementOf(this.#sandbox, this.#options, order, {
      ...{ opened, parts, bundled, temporary, copies, layer: view?.layer ?? mounted?.folder ?? null },
      guarded: [...ofGit, ...(this.#options.limiting?.() ?? []), ...(this.#options.protected?.() ?? [])],
    })
    const policy = ports.length > 0 ? { ...equipped, ports } : equipped
    const cwd = isInside(this.temporary, order.cwd) ? temporary + order.cwd.slice(this.temporary.length) : order.cwd

    const mounts = view ?? mounted ?? running
    const wrap = (argv: string[]) => mounts.wrap(policy, { argv, cwd, env, tty })
    async function start(show: OnOutput): Promise<Process> {
      const onOutput: OnOutput = (printed) => {
        servers.hear(id, printed)
        return show(printed)
      }
      // The next command will not be like one with its own variables or view, so the standby stays as it is.
      const wanted = { text, cwd, env, policy, wrap: mounts.wrap }
      const started = !tty && !environment && !view && (await standby.start(wanted, signal, onOutput))
      if (started) return started
      const launch = await wrap(bash(text))
      signal.throwIfAborted()
      return platform.startCommand(launch, supervisor, onOutput)
    }
    return { tag, policy, start, wrap, started: (run: Run) => servers.follow(id, run) }
  }

  /** Tells from a run's last output whether the sandbox got in its way. */
  obstacleOf(run: Run, output: string, exitCode: number): Finding | null {
    const [{ text, cwd, policy }, { refusedHosts }] = [run.facts, run]
    const { warrantHome, systemFolders } = this.#sandbox
    const unkept = this.#options.protected?.() ?? []
    const network = { refusedHosts, ofServers: this.#servers.explain(run, output) }
    return (
      policy && findObstacle({ output, exitCode, text, cwd, policy, ...network, unkept, warrantHome, systemFolders })
    )
  }

  async exceeds(grants: Granted[]): Promise<boolean> {
    const used = (await this.#current())?.used.values() ?? []
    return [...used].some((grant) => !covers(grants, grant))
  }

  async disconnect(revoked: (target: Target) => boolean): Promise<void> {
    const opened = await this.#current()
    opened?.proxy.disconnect(revoked)
  }

  async connector(): Promise<RunningSandbox['connect']> {
    return (await this.#current())?.running.connect ?? null
  }

  async dismissStandby(): Promise<void> {
    await (await this.#current())?.standby.dismiss()
  }

  /** Ends every process inside. */
  async close(): Promise<void> {
    const closing = this.#current()
    this.#opened = undefined
    const opened = await closing
    if (opened) await shut(opened)
  }

  /** Also removes the thread's temporary folder. What cannot be removed now goes when Warrant ends. */
  async discard(): Promise<void> {
    const temporary = this.#temporary
    this.#temporary = undefined
    await this.close()
    if (temporary) await removeTree(path.dirname(temporary)).catch(() => {})
  }
}
