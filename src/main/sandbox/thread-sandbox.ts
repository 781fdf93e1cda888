import { mkdirSync, mkdtempSync } from 'node:fs'
import { mkdir, realpath } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { writeGitConfig } from '../git/config.ts'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import { platform } from '../system/platform/current.ts'
import { TAG_VARIABLE } from '../system/platform/table.ts'
import type { Launch, OnOutput, Process } from '../system/process.ts'
import { bash, bundledPrograms } from '../system/programs.ts'
import { removeTree } from '../system/remove-tree.ts'
import type { RunningSandbox, Granted, Policy } from './backend.ts'
import type { CommandFacts, Run } from './command.ts'
import { agentEnvironment, sandboxEnvironment, withOnPath } from './environment.ts'
import type { GitWatch } from './git-watch/git-watch.ts'
import { makeGuardable } from './git-watch/untouchable.ts'
import { LocalServers } from './network/local-servers.ts'
import type { Proxy } from './network/proxy.ts'
import type { Target } from './network/route.ts'
import { isWarrants } from './network/warrant-ports.ts'
import { findObstacle, type Finding } from './obstacle.ts'
import type { Masker } from './output.ts'
import { accessTo, covers, policyFor, policyInView, stillReal, withReadOnly, type PolicyParts } from './policy.ts'
import type { Sandbox } from './sandbox.ts'
import { Standby } from './standby.ts'
import { copiesBeside } from './toolchains/copies.ts'
import { Toolchains } from './toolchains/toolchains.ts'
import type { View, ViewOrder } from './views/view.ts'

/** What a thread's commands and programs may do. */
export interface CommandsOptions {
  threadId: ThreadId
  /** The folder in which the project's tools keep their caches. */
  cache: string
  grants: () => Granted[]
  /** Every folder that any agent can write. */
  untrusted: () => string[]
  /** What must stay as it is inside the folders that may be written. */
  protected?: () => string[]
  /** Settings in the granted folders that limit the agent, and so are read-only. */
  limiting?: () => string[]
  /** The variables that hold a model's key or an MCP server's token. */
  keyNames: () => string[]
  authorize: (target: Target, asker: Run) => Promise<boolean>
  /** Whether that is granted already. */
  allows?: (target: Target) => boolean
  /** Resolves once a fresh worktree has its packages. */
  arrived?: () => Promise<void>
  /** The user's variables, as they hold in the thread's folder. */
  variables?: (env: Environment) => Environment
  gitWatch?: GitWatch
  masker?: Masker
}

export interface Order extends Pick<CommandFacts, 'text' | 'cwd' | 'tty' | 'view'> {
  id: string
  signal: AbortSignal
  /** Has the last word on the variables. */
  environment?: ((env: Environment) => Environment) | undefined
}

interface Opened extends Pick<PolicyParts, 'provided'> {
  toolchains: Toolchains
  running: RunningSandbox
  standby: Standby
  proxy: Proxy
  gitConfig: string
  /** Every grant that a process in it may be using. */
  used: Map<string, Granted>
}

interface Confined {
  tag: string
  policy: Policy
  start: (onOutput: OnOutput) => Promise<Process>
  /** For a program that the caller starts itself. */
  wrap: (argv: string[]) => Promise<Launch>
  /** Call once it runs. */
  started: (run: Run) => void
}

/** A thread that may write nothing must not leave things in the cache for one that may. */
const writes = (grants: readonly Granted[]): boolean => grants.some(({ access }) => access === 'write')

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

  async #start(cwd: string): Promise<Opened> {
    const { backend, supervisor, warrantHome, environment } = this.#sandbox
    if (!backend) throw new Refusal('There is no sandbox on this system.')
    const { threadId, cache, untrusted, grants } = this.#options
    const { temporary } = this
    const settings = path.join(temporary, '../settings')
    const readable = [warrantHome.logs(threadId), warrantHome.attachments(threadId), settings]
    await Promise.all([temporary, cache, ...readable].map((needed) => mkdir(needed, { recursive: true })))
    const search = {
      ...{ env: environment, home: warrantHome.user, systemFolders: backend.systemFolders, platform: process.platform },
      ...{ untrusted: warrantHome.narrowerThanUser(untrusted()), granted: grants().map((grant) => grant.path) },
      ...{ bundled: await bundledPrograms(), settings, temporary },
    }
    const [{ startProxy }, found, gitConfig] = await Promise.all([
      import('./network/proxy.ts'),
      import('./toolchains/find.ts').then(({ findTools }) => findTools(search)),
      writeGitConfig(settings, cwd, warrantHome, environment),
    ])
    const socketPath = path.join(temporary, `../${crypto.randomUUID().slice(0, 6)}.sock`)
    const proxy = await startProxy({ socketPath, environment, authorize: this.#authorize })
    const running = await backend.open({ supervisor, temporary, proxySocket: socketPath }).catch(async (error) => {
      await proxy.close()
      throw error
    })
    const standby = new Standby(running, supervisor)
    const toolchains = new Toolchains(found, running, warrantHome.user)
    const provided = readable.map((folder): Granted => ({ path: folder, access: 'read' }))
    return { running, standby, proxy, toolchains, provided, gitConfig, used: new Map() }
  }

  async open(cwd: string): Promise<Opened> {
    const opening = (this.#opened ??= this.#start(cwd))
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

  /** All that a command may see but its cache. Ask as late as possible, so that nothing starts on a revoked grant. */
  #partsOf({ toolchains, provided, used }: Opened): PolicyParts {
    const { warrantHome, supervisor, systemFolders, alternates } = this.#sandbox
    const grants = this.#options.grants()
    const lent = grants.flatMap((grant) => alternates.of(grant, this.#options.untrusted))
    for (const grant of grants) used.set(`${grant.access} ${grant.path}`, grant)
    const home = warrantHome.user
    const homeShows =
      systemFolders.some((top) => isInside(top, home)) && !covers(grants, { path: home, access: 'read' })
    const hidden = [warrantHome.root, supervisor.folder, ...(homeShows ? [home] : [])]
    return { grants, toolchains: [...toolchains.found.reads, ...lent], provided, hidden }
  }

  /** Where the thread's copies of the user's caches are. */
  #copiesFor(grants: readonly Granted[]): string {
    return writes(grants) ? copiesBeside(this.#options.cache) : path.join(this.temporary, '../copies')
  }

  async makeView(order: ViewOrder): Promise<View> {
    const { project } = order
    const [opened, { prepareView }] = await Promise.all([this.open(project), import('./views/prepare.ts')])
    const parts = this.#partsOf(opened)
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

  /** The tag marks every process of a command. */
  #marked({ id, tty }: Order, bundled: string[]): { tag: string; env: Environment } {
    const { supervisor, environment } = this.#sandbox
    const tag = `${supervisor.id}:${id}`
    const env = withOnPath(
      agentEnvironment(this.#options.variables?.(environment) ?? environment, this.#options.keyNames(), tty),
      bundled,
    )
    return { tag, env: { ...env, [TAG_VARIABLE]: tag } }
  }

  /** Makes a command ready to start outside the sandbox. */
  async letOut(order: Order) {
    const { text, cwd, tty, environment } = order
    const { tag, env } = this.#marked(order, await bundledPrograms())
    const start = (onOutput: OnOutput): Promise<Process> => {
      const launch = platform.unconfined(text, { cwd, env: environment?.(env) ?? env, tty })
      return platform.startCommand(launch, this.#sandbox.supervisor, onOutput)
    }
    return { tag, policy: null, start, started: null }
  }

  /** Makes a command ready to start in the sandbox. */
  async confine(order: Order): Promise<Confined> {
    const { id, text, tty, signal, environment, view } = order
    const { warrantHome, supervisor, gitSettings } = this.#sandbox
    const copies = this.#copiesFor(this.#options.grants())
    const [[opened, mounted], bundled, ofGit] = await Promise.all([
      this.open(order.cwd).then(async (open) => {
        if (writes(this.#options.grants())) await open.toolchains.cloneFor(text, copies, signal)
        return [open, view ? null : await open.toolchains.mount(copies)] as const
      }),
      bundledPrograms(),
      view ? [] : makeGuardable(gitSettings, this.#options.grants()),
    ])
    const { running, standby, gitConfig, toolchains } = opened
    const servers = this.#servers
    const ports = await servers.prepare(running, order, this.#sandbox.environment)
    const parts = this.#partsOf(opened)
    // The mode changed meanwhile.
    if (copies !== this.#copiesFor(parts.grants)) return this.confine(order)
    const shared: Granted | null = writes(parts.grants) ? { path: this.#options.cache, access: 'write' } : null
    const guarded = [...ofGit, ...(this.#options.limiting?.() ?? []), ...(this.#options.protected?.() ?? [])]
    const granted = view
      ? policyInView(parts, view.standIns)
      : withReadOnly(policyFor({ ...parts, provided: parts.provided.concat(shared ?? []) }), guarded)

    const temporary = this.temporaryInside
    const cache = (view?.standIns.cache ?? shared)?.path ?? path.join(temporary, '.cache')
    const proxyUrl = running.proxyPort === null ? null : `http://${id}:x@127.0.0.1:${running.proxyPort}`
    const { tag, env: unfiltered } = this.#marked(order, bundled)
    const { policy: equipped, variables: ofTools } = toolchains.equip({
      ...{ policy: granted, grants: parts.grants, cwd: order.cwd, PATH: unfiltered['PATH'] },
      ...{ temporary, proxyPort: running.proxyPort, cache, copies, layer: view?.layer ?? mounted?.folder ?? null },
    })
    const policy = ports.length > 0 ? { ...equipped, ports } : equipped
    const places = { home: warrantHome.user, temporary, cache, gitConfig, proxyUrl, ofTools }
    const usual = sandboxEnvironment(unfiltered, places)
    const env = environment?.(usual) ?? usual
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
    await Promise.all([opened?.running.close(), opened?.standby.dismiss(), opened?.proxy.close()])
    await opened?.toolchains.close()
  }

  /** Also removes the thread's temporary folder. What cannot be removed now goes when Warrant ends. */
  async discard(): Promise<void> {
    const temporary = this.#temporary
    this.#temporary = undefined
    await this.close()
    if (temporary) await removeTree(path.dirname(temporary)).catch(() => {})
  }
}
