import { mkdirSync, mkdtempSync } from 'node:fs'
import { mkdir, realpath } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { writeGitConfig } from '../git/config.ts'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import { platform } from '../system/platform/current.ts'
import type { Launch, OnOutput, Process } from '../system/process.ts'
import { bash } from '../system/programs.ts'
import { removeTree } from '../system/remove-tree.ts'
import type { RunningSandbox, Guard, Policy, Granted } from './backend.ts'
import { sandboxEnvironment } from './environment.ts'
import { guardsFor, withGuards } from './named-guards.ts'
import type { Proxy, Target } from './network/proxy.ts'
import { accessTo, covers, policyFor, policyInView, stillReal, type PolicyParts } from './policy.ts'
import type { Sandbox } from './sandbox.ts'
import { Standby, type Order } from './standby.ts'
import type { PreparedView, ViewOrder } from './views/prepare.ts'

export interface ThreadSandboxOptions {
  /** The thread's own files in WARRANT_HOME. */
  readable: string[]
  cache: string
  /** Every folder that any agent can write. */
  untrusted: () => string[]
  protected?: (() => string[]) | undefined
  authorize: (target: Target, commandId: string | null) => Promise<boolean>
}

/** A command that is ready to start. `policy` is null outside the sandbox. */
export interface Prepared {
  policy: Policy | null
  start: (onOutput: OnOutput) => Promise<Process>
}

interface Confined extends Prepared {
  policy: Policy
  /** For a program that the caller starts itself. */
  wrap: (argv: string[]) => Promise<Launch>
}

interface ConfinedOrder extends Order {
  id: string
  tty: boolean
  signal: AbortSignal
  environment: ((env: Environment) => Environment) | undefined
  preparedView: PreparedView | undefined
}

interface Opened {
  running: RunningSandbox
  standby: Standby
  proxy: Proxy
  toolchains: string[]
  gitConfig: string
  /** Every grant that a process in it may be using. */
  used: Map<string, Granted>
}

/** A thread that may write nothing must not leave things in the cache for one that may. */
const writes = (grants: readonly Granted[]): boolean => grants.some(({ access }) => access === 'write')

/** One thread's sandbox: opened on demand, and shut when it is idle or holds more than is granted now. */
export class ThreadSandbox {
  readonly #sandbox: Sandbox
  readonly #options: ThreadSandboxOptions
  #temporary: string | undefined
  #opened: Promise<Opened> | undefined

  constructor(sandbox: Sandbox, options: ThreadSandboxOptions) {
    this.#sandbox = sandbox
    this.#options = options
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

  async #start(cwd: string): Promise<Opened> {
    const { backend, supervisor, warrantHome, environment } = this.#sandbox
    if (!backend) throw new Refusal('There is no sandbox on this system.')
    const { readable, cache, authorize, untrusted } = this.#options
    const { temporary } = this
    const folder = path.dirname(temporary)
    const settings = path.join(folder, 'settings')
    await Promise.all([temporary, settings, cache, ...readable].map((needed) => mkdir(needed, { recursive: true })))
    const [{ startProxy }, toolchains, gitConfig] = await Promise.all([
      import('./network/proxy.ts'),
      this.#sandbox.toolchains(untrusted()),
      writeGitConfig(settings, cwd, warrantHome, environment),
    ])
    const socketPath = path.join(folder, `${crypto.randomUUID().slice(0, 6)}.sock`)
    const proxy = await startProxy({ socketPath, environment, authorize })
    try {
      const running = await backend.open({ supervisor, temporary, proxySocket: socketPath })
      return { running, standby: new Standby(running, supervisor), proxy, toolchains, gitConfig, used: new Map() }
    } catch (error) {
      await proxy.close()
      throw error
    }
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

  async #current(): Promise<Opened | undefined> {
    return this.#opened?.catch(() => undefined)
  }

  /** All that a command may see but its cache. */
  #partsOf({ toolchains, gitConfig, used }: Opened, grants: Granted[]): PolicyParts {
    const { warrantHome, supervisor, backend } = this.#sandbox
    for (const grant of grants) used.set(`${grant.access} ${grant.path}`, grant)
    const homeShows =
      backend?.systemFolders.some((folder) => isInside(folder, warrantHome.user)) &&
      !covers(grants, { path: warrantHome.user, access: 'read' })
    return {
      grants,
      toolchains,
      provided: [...this.#options.readable, path.dirname(gitConfig)].map((folder) => ({
        path: folder,
        access: 'read',
      })),
      hidden: [warrantHome.root, supervisor.folder, ...(homeShows ? [warrantHome.user] : [])],
    }
  }

  async prepareView(order: ViewOrder, grants: () => Granted[]): Promise<PreparedView> {
    const { project } = order
    const [opened, { prepareView }] = await Promise.all([this.open(project), import('./views/prepare.ts')])
    const { warrantHome, supervisor } = this.#sandbox
    const parts = this.#partsOf(opened, grants())
    const { exposures } = policyFor({ ...parts, toolchains: [], provided: [] })
    if (!stillReal({ path: project }) || accessTo(exposures, project) === 'hidden')
      throw new Refusal(`${project} is not a folder that this thread may read.`)
    return prepareView({
      ...order,
      cache: await realpath(this.#options.cache),
      seesCache: writes(parts.grants),
      warrantHome: warrantHome.root,
      hidden: parts.hidden,
      granted: [...this.#options.untrusted(), ...parts.grants.map((grant) => grant.path)],
      toolchains: opened.toolchains,
      running: opened.running,
      supervisor,
    })
  }

  /** `grants` is read as late as possible, so that nothing starts on a grant that was just revoked. */
  async confine(order: ConfinedOrder, grants: () => Granted[]): Promise<Confined> {
    const { id, text, tty, signal, environment, preparedView } = order
    const [opened, gitGuards] = await Promise.all([
      this.open(order.cwd),
      preparedView ? [] : guardsFor(this.#sandbox.gitSettings, grants()),
    ])
    const { running, standby, gitConfig } = opened
    const { warrantHome, supervisor } = this.#sandbox
    const parts = this.#partsOf(opened, grants())
    const shared: Granted | null = writes(parts.grants) ? { path: this.#options.cache, access: 'write' } : null
    const cache = (preparedView?.cache ?? shared)?.path ?? path.join(running.temporary, '.cache')
    const unkept = (this.#options.protected?.() ?? []).map((file): Guard => ({ path: file, kind: 'read-only' }))
    const policy = preparedView
      ? policyInView(parts, preparedView.project, preparedView.root, preparedView.cache)
      : withGuards(policyFor({ ...parts, provided: parts.provided.concat(shared ?? []) }), [...gitGuards, ...unkept])

    const proxyUrl = running.proxyPort === null ? null : `http://${id}:x@127.0.0.1:${running.proxyPort}`
    const usual = sandboxEnvironment(order.env, {
      home: warrantHome.user,
      temporary: running.temporary,
      cache,
      gitConfig,
      proxyUrl,
    })
    const env = environment?.(usual) ?? usual
    const cwd = isInside(this.temporary, order.cwd)
      ? path.join(running.temporary, path.relative(this.temporary, order.cwd))
      : order.cwd

    const wrap = (argv: string[]): Promise<Launch> => (preparedView ?? running).wrap(policy, { argv, cwd, env, tty })
    async function start(onOutput: OnOutput): Promise<Process> {
      // The next command will not be like one with its own variables or view, so the standby stays as it is.
      const started =
        !tty && !environment && !preparedView && (await standby.start({ text, cwd, env }, policy, signal, onOutput))
      if (started) return started
      const launch = await wrap(bash(text))
      signal.throwIfAborted()
      return platform.startCommand(launch, supervisor, onOutput)
    }
    return { policy, start, wrap }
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
  }

  /** Also removes the thread's temporary folder. What cannot be removed now goes when Warrant ends. */
  async discard(): Promise<void> {
    const temporary = this.#temporary
    this.#temporary = undefined
    await this.close()
    if (temporary) await removeTree(path.dirname(temporary)).catch(() => {})
  }
}
