import { Refusal } from '../../shared/errors.ts'
import type { CheckProgress } from '../../shared/evidence.ts'
import { newId, TurnId, type TerminalId, type ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { Gate, type Approver } from '../access/gate.ts'
import { HostGate } from '../access/host-gate.ts'
import { limitingFilesIn, refuseLimiting } from '../access/limiting-files.ts'
import { sameHost, type NetworkHost, type Permissions } from '../access/permissions.ts'
import type { Protection } from '../changes/tracking/protection.ts'
import type { Findings } from '../evidence/records.ts'
import type { McpServers } from '../mcp/servers.ts'
import type { Granted } from '../sandbox/backend.ts'
import { Commands } from '../sandbox/commands.ts'
import { GitWatch } from '../sandbox/git-watch/git-watch.ts'
import { forwardPort } from '../sandbox/relay.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { CommandsOptions } from '../sandbox/options.ts'
import type { Secrets } from '../secrets/secrets.ts'
import type { ThreadSecrets } from '../secrets/thread-secrets.ts'
import type { Store } from '../store/store.ts'
import { inWorktree } from '../worktrees/relocate.ts'
import type { Approvals } from './approvals.ts'
import { attachmentsOf, type Attachments } from './attachments.ts'
import type { Timeline } from './timeline.ts'
import type { Arrivals } from './worktrees/arrivals.ts'

interface Needs {
  store: Store
  timeline: Timeline
  permissions: Permissions
  approvals: Approvals
  sandbox: Sandbox
  secrets: Secrets
  mcp: McpServers
  arrivals: Arrivals
  /** The variables that hold a model's key or an MCP server's token. */
  keyNames: () => string[]
}

/** What one thread has running in this process. It outlasts a turn, as a dev server does. */
export class ThreadRuntime {
  readonly id: ThreadId
  readonly secrets: ThreadSecrets
  readonly attachments: Attachments
  readonly commands: Commands
  /** For the comparisons, in a sandbox of their own. */
  readonly viewCommands: Commands
  /** The running turn's checks so far, while they run. */
  checking: { progress: CheckProgress; findings: Findings } | null = null
  /** Ends those checks, and lets the turn complete. */
  cancelChecks: (() => void) | null = null
  /** The running turn's, or else what the last one left protected. */
  protection: Pick<Protection, 'paths'> = { paths: [] }
  readonly #needs: Needs
  readonly #hosts: HostGate
  readonly #gitWatch: GitWatch
  readonly #commandOptions: CommandsOptions
  readonly #apart = new Set<Commands>()
  readonly #forwards = new Map<string, Promise<number>>()
  /** Questions go to the latest turn, also when an earlier one started the command. */
  #turnId: TurnId | null = null
  #afterwards: Promise<unknown> = Promise.resolve()

  constructor(needs: Needs, { id, projectId }: Thread) {
    const { permissions, sandbox, keyNames } = needs
    this.#needs = needs
    this.id = id
    this.secrets = needs.secrets.of(id)
    this.attachments = attachmentsOf(sandbox.warrantHome, id)
    this.#hosts = new HostGate(permissions, () => this.thread)
    const options: CommandsOptions = {
      threadId: id,
      cache: sandbox.warrantHome.cache(projectId),
      grants: () => permissions.grantsOf(this.thread),
      untrusted: () => permissions.writable(),
      protected: () => this.protection.paths.map(({ path }) => path),
      limiting: () => this.#limiting(),
      keyNames: () => [...keyNames(), ...permissions.restrictions.hiddenAmong(projectId, sandbox.environment)],
      arrived: () => needs.arrivals.waitFor(this.root, 'all'),
      variables: (env) => {
        const { thread } = this
        const own = { ...env, ...permissions.restrictions.variablesIn(projectId) }
        return inWorktree(own, permissions.leftBehindBy(thread), needs.store.threads.rootOf(thread))
      },
      masker: this.secrets,
      allows: (target) => this.#hosts.allows(target),
      authorize: async (target, asker) => {
        const turnId = this.#turnId ?? needs.store.turns.latest(id)?.id
        return turnId ? this.#hosts.admit(target, asker, this.#approver(turnId)) : this.#hosts.allows(target)
      },
    }
    this.#gitWatch = new GitWatch({
      sandbox,
      attended: needs.approvals.attended,
      grants: () => (permissions.modeOf(this.thread) === 'full-access' ? [] : options.grants()),
      tellModel: (text) => needs.store.pendingNotices.add(id, text),
      warn: this.warn,
    })
    this.#commandOptions = { ...options, gitWatch: this.#gitWatch }
    this.commands = new Commands(sandbox, this.#commandOptions)
    this.viewCommands = new Commands(sandbox, options)
  }

  get thread(): Thread {
    return this.#needs.store.threads.get(this.id)
  }

  get root(): string {
    return this.#needs.store.threads.rootById(this.id)
  }

  get allCommands(): Commands[] {
    return [this.commands, this.viewCommands, ...this.#apart]
  }

  /** Shows in the latest turn, if there is one. */
  warn = (text: string): void => this.#needs.timeline.warn(this.id, text)

  /** A sandbox beside the thread's own, with other grants, for as long as the work takes. */
  async apart<Result>(grants: () => Granted[], work: (commands: Commands) => Promise<Result>): Promise<Result> {
    const commands = new Commands(this.#needs.sandbox, { ...this.#commandOptions, grants })
    const audit = this.#gitWatch.begin()
    this.#apart.add(commands)
    try {
      return await commands.keepingSandbox(() => work(commands))
    } finally {
      await commands.threadSandbox.discard()
      this.#apart.delete(commands)
      this.later(audit())
    }
  }

  #limiting(): string[] {
    const { permissions, store } = this.#needs
    const { thread } = this
    const granted = permissions.grantsOf(thread).map(({ path }) => path)
    return limitingFilesIn([store.projects.get(thread.projectId).path, store.threads.rootOf(thread), ...granted])
  }

  #approver(turnId: TurnId): Approver {
    return this.#needs.approvals.approverFor({ threadId: this.id, turnId })
  }

  gateFor(turnId: TurnId, signal: AbortSignal): Gate {
    const { permissions, sandbox } = this.#needs
    return new Gate({
      thread: () => this.thread,
      permissions,
      warrantHome: sandbox.warrantHome,
      sandboxStatus: () => sandbox.status(),
      temporary: this.commands.threadSandbox.temporary,
      beforePatch: (files) => {
        refuseLimiting(files, this.#limiting())
        return this.#gitWatch.beforePatch(files, permissions.grantsOf(this.thread))
      },
      arrived: (need, until) => this.#needs.arrivals.waitFor(this.root, need, until),
      approver: this.#approver(turnId),
      signal,
    })
  }

  /** For what Warrant reads between turns. Returns the real path, or throws unless it is granted. */
  admit(file: string): Promise<string> {
    return this.gateFor(newId(TurnId), AbortSignal.abort()).read(file)
  }

  /** Records how git's files stand as a turn begins. The returned function disarms what was planted since. */
  beginTurn(turnId: TurnId): () => Promise<void> {
    this.#turnId = turnId
    return this.#gitWatch.begin()
  }

  /** Lets work go on after its turn has ended, and has closing wait for it. */
  later(work: Promise<unknown> | null | undefined): void {
    this.#afterwards = Promise.allSettled([this.#afterwards, work])
  }

  /** Ends the MCP servers that only this thread uses. */
  releaseServers = () => this.#needs.mcp.release(this.id)

  async close(): Promise<void> {
    const closed = this.allCommands.map((commands) => commands.close())
    await Promise.all([...closed, this.releaseServers(), this.#afterwards])
    await Promise.all([this.#gitWatch.close(), ...this.allCommands.map(({ threadSandbox }) => threadSandbox.discard())])
    this.secrets.stopWatching()
  }

  async disconnect(revoked: NetworkHost): Promise<void> {
    const isRevoked = (target: NetworkHost): boolean => sameHost(target, revoked) && !this.#hosts.allows(target)
    await Promise.all(this.allCommands.map((commands) => commands.disconnect(isRevoked)))
  }

  /** Returns the address at which this machine's browser reaches a command's port. */
  async expose(terminalId: TerminalId, port: number): Promise<string> {
    const command = this.commands.live.find(({ terminal }) => terminal.id === terminalId)
    if (!command?.terminal.ports.includes(port)) throw new Refusal(`That command is not listening on port ${port}.`)
    const connect = command.facts.policy && (await this.commands.threadSandbox.connector())
    if (!connect) return `http://localhost:${port}/`

    const key = `${terminalId} ${port}`
    const forward = this.#forwards.get(key) ?? forwardPort(port, connect, command.gone)
    this.#forwards.set(key, forward)
    command.gone.addEventListener('abort', () => this.#forwards.delete(key))
    return `http://127.0.0.1:${await forward}/`
  }
}
