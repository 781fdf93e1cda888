import pLimit from 'p-limit'
import type { Access, ApprovalRequest, Decision, Mode, SandboxStatus } from '../../shared/access.ts'
import type { FileChange } from '../../shared/changes.ts'
import { Refusal } from '../../shared/errors.ts'
import type { AllowedBy } from '../../shared/items.ts'
import type { Thread } from '../../shared/threads.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { CommandFacts } from '../sandbox/command.ts'
import type { Target } from '../sandbox/network/proxy.ts'
import { isFolder, isInside } from '../system/paths.ts'
import { realPathOf } from '../system/real-path.ts'
import { ruleOn, type Ruling, type WantedCommand } from './command-ruling.ts'
import { checkPath, isGranted, type Bounds } from './path-check.ts'
import type { Permissions } from './permissions.ts'

/** The answer was no. The thread shows the decision already, so only the model needs telling. */
export class Denial extends Refusal {}

/** Puts questions to the user, and keeps every decision in the thread. */
export interface Approver {
  /** Resolves to null when nobody can answer. Whatever an "allow" is to be remembered as has been saved by then. */
  ask(request: ApprovalRequest, signal: AbortSignal): Promise<Decision | null>
  decidedByRule(request: ApprovalRequest, decision: Decision): void
}

type RequestOf<Kind> = Extract<ApprovalRequest, { kind: Kind }>

/** A command that may run: its real working folder, and where. */
export interface Cleared {
  cwd: string
  sandboxed: boolean
  allowedBy: AllowedBy
}

const asCheck = (command: string, cwd: string): WantedCommand => ({ command, cwd, escalate: false, reason: null })

export interface GateOptions {
  /** Read afresh for each decision, since the mode can change in the middle of a turn. */
  thread(): Thread
  permissions: Permissions
  warrantHome: WarrantHome
  sandboxStatus(): Promise<SandboxStatus>
  /** The thread's temporary folder, which sandboxed commands know as /tmp. */
  temporary: string
  /** Throws for a file that git's settings make a hook or a config. */
  beforePatch(files: string[]): Promise<void>
  approver: Approver
  signal: AbortSignal
}

/** Every tool call passes here before it touches anything. A method returns when it may go on, and throws when not. */
export class Gate {
  readonly #options: GateOptions
  readonly #inTurn = pLimit(1)
  /** The checks that the user allowed for this turn only. */
  readonly #checksAllowedOnce: Set<string>

  constructor(options: GateOptions, checksAllowedOnce = new Set<string>()) {
    this.#options = options
    this.#checksAllowedOnce = checksAllowedOnce
  }

  /** The same gate, whose questions are withdrawn when this signal aborts. */
  until(signal: AbortSignal): Gate {
    return new Gate({ ...this.#options, signal }, this.#checksAllowedOnce)
  }

  #bounds(): Bounds {
    const { permissions, warrantHome } = this.#options
    const thread = this.#options.thread()
    return {
      mode: permissions.modeOf(thread),
      planning: thread.planning,
      grants: [
        ...permissions.grantsOf(thread),
        { path: this.#options.temporary, access: 'write' },
        { path: warrantHome.logs(thread.id), access: 'read' },
        { path: warrantHome.attachments(thread.id), access: 'read' },
      ],
      privateFolder: warrantHome.root,
    }
  }

  /** Where an absolute path of the model's really is: its /tmp is the sandbox's, unless that part is granted. */
  locate(path: string): string {
    const bounds = this.#bounds()
    const asNamed = !isInside('/tmp', path) || bounds.mode === 'full-access' || isGranted(bounds, path, 'read')
    return asNamed ? path : this.#options.temporary + path.slice('/tmp'.length)
  }

  async #ask(request: ApprovalRequest): Promise<void> {
    const decision = await this.#options.approver.ask(request, this.#options.signal)
    if (decision?.verdict === 'allow') return
    if (!decision)
      throw new Denial(
        'denied: this needs approval, and nobody can give it in a headless run. Do without it, or say what is needed.',
      )
    throw new Denial(
      `denied by the user${decision.message ? `, who says: ${decision.message}` : '. Do not try to get around it.'}`,
    )
  }

  get mode(): Mode {
    return this.#options.permissions.modeOf(this.#options.thread())
  }

  get readOnly(): boolean {
    return this.mode === 'read-only'
  }

  get asksForPatches(): boolean {
    return this.#bounds().mode === 'ask'
  }

  /** For a path whose links are resolved. */
  checkPath(real: string, access: Access): void {
    checkPath(this.#bounds(), real, access)
  }

  /** Returns the real path. */
  async read(path: string): Promise<string> {
    const real = await realPathOf(this.locate(path))
    this.checkPath(real, 'read')
    return real
  }

  /** `paths` have passed `checkPath`, and must again if there was time for the user to narrow the access. */
  async patch(changes: FileChange[], paths: Iterable<string>): Promise<AllowedBy> {
    await this.#options.beforePatch([...paths])
    if (!this.asksForPatches) return 'mode'
    await this.#ask({ kind: 'patch', changes })
    for (const real of paths) this.checkPath(real, 'write')
    return 'user'
  }

  /** Returns whether the user had to be asked. */
  async folder(path: string, access: Access, reason: string): Promise<{ real: string; asked: boolean }> {
    const real = await realPathOf(path)
    const bounds = this.#bounds()
    if (bounds.mode === 'full-access' || isGranted(bounds, real, access)) return { real, asked: false }
    if (bounds.mode === 'read-only' && access === 'write') this.checkPath(real, access)
    this.#options.permissions.checkGrantable(real)
    const project = this.#options.permissions.leftBehindBy(this.#options.thread())
    if (project && (isInside(project, real) || (access === 'write' && isInside(real, project))))
      throw new Refusal(`this thread works in its own copy of ${project}, the working folder. Use that copy.`)
    await this.#ask({ kind: 'folder', path: real, access, reason })
    return { real, asked: true }
  }

  /** Returns when the user lets the turn change what no snapshot holds. */
  async irreversible(request: Omit<RequestOf<'irreversible'>, 'kind'>): Promise<void> {
    if (this.mode === 'full-access') return
    const why = request.paths.map(({ path, why: cause }) => ` A change to ${path} could not be undone. ${cause}`)
    await this.#ask({ kind: 'irreversible', ...request }).catch((error: unknown) => {
      throw error instanceof Denial ? new Denial(`${error.message}${why.slice(0, 5).join('')}`) : error
    })
  }

  async #rule(wanted: WantedCommand): Promise<Ruling> {
    const { permissions, warrantHome, approver } = this.#options
    const [rules, sandbox] = await Promise.all([
      permissions.rulesOf(this.#options.thread()),
      this.#options.sandboxStatus(),
    ])
    const bounds = this.#bounds()
    const ruling = await ruleOn(wanted, {
      mode: bounds.mode,
      asks: permissions.asksEveryTime(this.#options.thread()),
      rules,
      sandbox,
      roots: permissions
        .grantsOf(this.#options.thread())
        .filter(({ access }) => access === 'write')
        .flatMap(({ path, gitFolder }) => [path, gitFolder ?? []].flat()),
      home: warrantHome.user,
      canEnter: async (path) => (await isFolder(path)) && isGranted(bounds, await realPathOf(path), 'read'),
    })
    if (ruling.action === 'refuse') throw new Refusal(ruling.why)
    if (ruling.action !== 'denied-by-rule') return ruling
    approver.decidedByRule(ruling.question, { verdict: 'deny', message: `Rule: ${ruling.rule.prefix}` })
    throw new Denial(`denied by the user's rule against "${ruling.rule.prefix}". Do not try to get around it.`)
  }

  async command(asked: WantedCommand): Promise<Cleared> {
    // Rulings take turns, so that questions come in the order of the model's calls.
    const { cwd, ruling } = await this.#inTurn(async () => {
      const cwd = await this.read(asked.cwd)
      if (!(await isFolder(cwd))) throw new Refusal(`the working folder ${cwd} does not exist.`)
      return { cwd, ruling: await this.#rule({ ...asked, cwd }) }
    })
    if (!('question' in ruling))
      return { cwd, sandboxed: ruling.action !== 'run' || ruling.sandboxed, allowedBy: 'mode' }
    if (ruling.action === 'ask') {
      await this.#ask(ruling.question)
      // The mode, the grants or the rules may have been narrowed while the question was open.
      this.checkPath(cwd, 'read')
      await this.#rule({ ...asked, cwd })
    } else {
      this.#options.approver.decidedByRule(ruling.question, { verdict: 'allow', scope: 'once', rules: [] })
    }
    return { cwd, sandboxed: ruling.question.sandboxed, allowedBy: ruling.action === 'ask' ? 'user' : 'rule' }
  }

  /** Asks about all the checks that need approval at once. A remembered denial stands, unless `askAgain`. */
  async askForChecks(checks: { command: string; cwd: string }[], askAgain: boolean): Promise<void> {
    const { approver, signal, permissions } = this.#options
    const consent = permissions.checkConsentOf(this.#options.thread())
    const rulings = checks.map(({ command, cwd }) => this.#ruleOnCheck(command, cwd).catch(() => null))
    const needed = (await Promise.all(rulings))
      .filter((ruled) => ruled?.needs === 'consent')
      .flatMap((ruled) => ruled ?? [])
    const before = consent.get()
    const isOpen = (name: string): boolean =>
      !this.#checksAllowedOnce.has(name) && !(before?.checks.includes(name) && (before.allowed || !askAgain))
    const names = needed.map(({ name }) => name)
    if (!names.some(isOpen)) return
    const commands = [...new Set(needed.map(({ command }) => command))]
    const decision = await approver.ask(
      { kind: 'checks', commands, sandboxed: needed.every(({ sandboxed }) => sandboxed) },
      signal,
    )
    if (!decision) return
    const allowed = decision.verdict === 'allow'
    if (allowed && decision.scope === 'once') for (const name of names) this.#checksAllowedOnce.add(name)
    else
      consent.save({ allowed, checks: [...new Set([...(before?.allowed === allowed ? before.checks : []), ...names])] })
  }

  async #ruleOnCheck(command: string, folder: string) {
    const cwd = await this.read(folder)
    if (!(await isFolder(cwd))) throw new Refusal(`its folder ${cwd} does not exist.`)
    const ruling = await this.#rule(asCheck(command, cwd))
    const sandboxed = 'question' in ruling ? ruling.question.sandboxed : ruling.action !== 'run' || ruling.sandboxed
    const needs = ruling.action !== 'ask' ? null : ruling.question.cause === 'destructive' ? 'question' : 'consent'
    const allowedBy: AllowedBy = needs ? 'user' : ruling.action === 'allowed-by-rule' ? 'rule' : 'mode'
    return {
      command,
      cwd,
      sandboxed,
      allowedBy,
      needs,
      name: `${sandboxed ? 'inside' : 'outside'} ${command}`,
    } as const
  }

  /** For each run of a check, after `askForChecks`. */
  async check(command: string, folder: string): Promise<Cleared> {
    const { needs, name, cwd, sandboxed, allowedBy } = await this.#ruleOnCheck(command, folder)
    if (needs === 'question') return this.command(asCheck(command, cwd))
    const answer = this.#options.permissions.checkConsentOf(this.#options.thread()).get()
    if (needs && !this.#checksAllowedOnce.has(name) && !(answer?.allowed && answer.checks.includes(name)))
      throw new Denial('it needs approval, which was not given.')
    return { cwd, sandboxed, allowedBy }
  }

  /** For a request that Warrant itself makes for the model. */
  async host({ host, port, reach, address }: Target, url: string): Promise<void> {
    const { permissions } = this.#options
    const thread = this.#options.thread()
    if (permissions.modeOf(thread) === 'full-access' || permissions.allowsHost(thread, { host, port, reach })) return
    await this.#ask({ kind: 'host', host, port, reach, address, command: url })
  }

  /** An MCP server may act beyond the sandbox, so in a read-only thread no earlier answer covers a tool that may write. */
  async tool(
    call: Omit<RequestOf<'tool'>, 'kind' | 'onlyOnce'>,
    { readOnly }: { readOnly: boolean },
  ): Promise<AllowedBy> {
    const { permissions } = this.#options
    const thread = this.#options.thread()
    if (permissions.modeOf(thread) === 'full-access') return 'mode'
    const onlyOnce = this.readOnly && !readOnly
    if (!onlyOnce && permissions.allowsTool(thread, call)) return 'rule'
    await this.#ask({ kind: 'tool', ...call, onlyOnce })
    return 'user'
  }

  /** A question that grants nothing. Resolves to null when nobody can answer. */
  question(
    request: RequestOf<'question' | 'plan' | 'note' | 'form'>,
    withdrawn?: AbortSignal,
  ): Promise<Decision | null> {
    const { approver, signal } = this.#options
    return approver.ask(request, withdrawn ? AbortSignal.any([signal, withdrawn]) : signal)
  }

  /** Typing into a shell is running commands, so it passes the same rules. Ctrl-C and Ctrl-D need nothing. */
  async input({ text, cwd, policy }: CommandFacts, chars: string): Promise<void> {
    if (['', '\u0003', '\u0004'].includes(chars)) return
    const sandboxed = policy !== null
    const ruling = await this.#rule({ command: chars.replaceAll('\r', '\n'), cwd, escalate: !sandboxed, reason: null })
    if (ruling.action !== 'run') await this.#ask({ kind: 'input', command: text, chars, sandboxed })
  }
}
