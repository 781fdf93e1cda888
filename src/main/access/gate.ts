import pLimit from 'p-limit'
import type { Access, ApprovalRequest, Decision, Mode, SandboxStatus } from '../../shared/access.ts'
import type { FileChange } from '../../shared/changes.ts'
import { Refusal } from '../../shared/errors.ts'
import type { AllowedBy } from '../../shared/items.ts'
import type { Thread } from '../../shared/threads.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Granted } from '../sandbox/backend.ts'
import type { CommandFacts } from '../sandbox/command.ts'
import type { Target } from '../sandbox/network/route.ts'
import { isWarrants } from '../sandbox/network/warrant-ports.ts'
import { isFolder, isInside } from '../system/paths.ts'
import { realPathOf } from '../system/real-path.ts'
import { ruleOn, type WantedCommand } from './command-ruling.ts'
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

/** How an answer about a check is remembered: with where it runs. */
const nameOfCheck = ({ command, sandboxed }: RequestOf<'command'>) => `${sandboxed ? 'inside' : 'outside'} ${command}`

const NOBODY_THERE =
  'denied: this needs approval, and nobody can give it in a headless run. Do without it, or say what is needed.'

/** What a call is about to use. */
export type Need = { file: string } | { command: string } | 'all'

interface GateOptions {
  /** Read afresh for each decision, since the mode can change in the middle of a turn. */
  thread: () => Thread
  permissions: Permissions
  warrantHome: WarrantHome
  sandboxStatus: () => Promise<SandboxStatus>
  /** The thread's temporary folder, which sandboxed commands know as /tmp. */
  temporary: string
  /** Throws for a file that git's settings make a hook or a config, or that limits the agent. */
  beforePatch(files: string[]): Promise<void>
  /** Resolves once a fresh worktree has the packages that this may need. */
  arrived: (need: Need, signal: AbortSignal) => Promise<void>
  approver: Approver
  signal: AbortSignal
}

/** Every tool call passes here before it touches anything. A method returns when it may go on, and throws when not. */
export class Gate {
  readonly #options: GateOptions
  readonly #oneAtATime = pLimit(1)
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
    const { permissions, warrantHome, temporary } = this.#options
    const thread = this.#options.thread()
    const grants: Granted[] = [
      ...permissions.grantsOf(thread),
      { path: temporary, access: 'write' },
      { path: warrantHome.logs(thread.id), access: 'read' },
      { path: warrantHome.attachments(thread.id), access: 'read' },
    ]
    return { mode: permissions.modeOf(thread), planning: thread.planning, grants, privateFolder: warrantHome.root }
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
    if (!decision) throw new Denial(NOBODY_THERE)
    const said = decision.message ? `, who says: ${decision.message}` : '. Do not try to get around it.'
    throw new Denial(`denied by the user${said}`)
  }

  get mode(): Mode {
    return this.#options.permissions.modeOf(this.#options.thread())
  }

  get readOnly(): boolean {
    return this.mode === 'read-only'
  }

  get asksForPatches(): boolean {
    return this.mode === 'ask'
  }

  /** For a path whose links are resolved. */
  checkPath(real: string, access: Access): void {
    checkPath(this.#bounds(), real, access)
  }

  arrived(need: Need): Promise<void> {
    return this.#options.arrived(need, this.#options.signal)
  }

  /** Returns the real path. */
  async read(path: string): Promise<string> {
    await this.arrived({ file: path })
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

  /** Throws unless the command may run, or the user may be asked. */
  async #rule(wanted: WantedCommand) {
    const { permissions, warrantHome, approver, thread, sandboxStatus } = this.#options
    const [rules, sandbox] = await Promise.all([permissions.rulesOf(thread()), sandboxStatus()])
    const bounds = this.#bounds()
    const writable = permissions.grantsOf(thread()).filter(({ access }) => access === 'write')
    const ruling = await ruleOn(wanted, {
      mode: bounds.mode,
      asks: permissions.asksEveryTime(thread()),
      rules,
      sandbox,
      roots: writable.flatMap(({ path, gitFolder }) => (gitFolder ? [path, gitFolder] : [path])),
      home: warrantHome.user,
      canEnter: async (path) => (await isFolder(path)) && isGranted(bounds, await realPathOf(path), 'read'),
    })
    if (ruling.action === 'run') return ruling
    if (ruling.action === 'refuse') throw new Refusal(ruling.why)
    approver.decidedByRule(ruling.question, { verdict: 'deny', message: `Rule: ${ruling.rule.prefix}` })
    throw new Denial(`denied by the user's rule against "${ruling.rule.prefix}". Do not try to get around it.`)
  }

  /** Rules on a command in its real folder, which a refusal calls `folderName`. */
  async #ruleIn(wanted: WantedCommand, folderName: string) {
    const cwd = await this.read(wanted.cwd)
    if (!(await isFolder(cwd))) throw new Refusal(`${folderName} ${cwd} does not exist.`)
    return this.#rule({ ...wanted, cwd })
  }

  async command(wanted: WantedCommand): Promise<Cleared> {
    // Rulings take turns, so that questions come in the order of the model's calls.
    const { allowedBy, question } = await this.#oneAtATime(async () => {
      await this.arrived(wanted)
      return this.#ruleIn(wanted, 'the working folder')
    })
    const { cwd, sandboxed } = question
    if (allowedBy === 'rule')
      this.#options.approver.decidedByRule(question, { verdict: 'allow', scope: 'once', rules: [] })
    if (allowedBy === 'user') {
      await this.#ask(question)
      // The mode, the grants or the rules may have been narrowed while the question was open.
      this.checkPath(cwd, 'read')
      await this.#rule({ ...wanted, cwd })
    }
    return { cwd, sandboxed, allowedBy }
  }

  /** Asks about all the checks that need approval at once. A remembered denial stands, unless `askAgain`. */
  async askForChecks(checks: { command: string; cwd: string }[], askAgain: boolean): Promise<void> {
    const consent = this.#options.permissions.checkConsentOf(this.#options.thread())
    const rulings = checks.map(({ command, cwd }) =>
      this.#ruleIn(asCheck(command, cwd), 'its folder').catch(() => null),
    )
    const needed = (await Promise.all(rulings)).flatMap((ruling) =>
      ruling?.allowedBy === 'user' && ruling.question.cause !== 'destructive' ? ruling.question : [],
    )
    const before = consent.get()
    const isOpen = (name: string): boolean =>
      !this.#checksAllowedOnce.has(name) && !(before?.checks.includes(name) && (before.allowed || !askAgain))
    const names = needed.map(nameOfCheck)
    if (!names.some(isOpen)) return
    const commands = [...new Set(needed.map(({ command }) => command))]
    const decision = await this.question({
      kind: 'checks',
      commands,
      sandboxed: needed.every((each) => each.sandboxed),
    })
    if (!decision) return
    const allowed = decision.verdict === 'allow'
    if (allowed && decision.scope === 'once') for (const name of names) this.#checksAllowedOnce.add(name)
    else
      consent.save({ allowed, checks: [...new Set([...(before?.allowed === allowed ? before.checks : []), ...names])] })
  }

  /** For each run of a check, after `askForChecks`. A destructive one gets a question of its own. */
  async check(command: string, folder: string): Promise<Cleared> {
    const { allowedBy, question } = await this.#ruleIn(asCheck(command, folder), 'its folder')
    const { cwd, sandboxed, cause } = question
    if (cause === 'destructive') return this.command(asCheck(command, cwd))
    const name = nameOfCheck(question)
    const answer = this.#options.permissions.checkConsentOf(this.#options.thread()).get()
    const consented = this.#checksAllowedOnce.has(name) || (answer?.allowed && answer.checks.includes(name))
    if (allowedBy === 'user' && !consented) throw new Denial('it needs approval, which was not given.')
    return { cwd, sandboxed, allowedBy }
  }

  /** For a request that Warrant itself makes for the model. */
  async host({ host, port, reach, address }: Target, url: string): Promise<void> {
    const { permissions, thread, warrantHome } = this.#options
    if (isWarrants(warrantHome, { port, reach })) throw new Refusal(`port ${port} is Warrant's own, and stays closed.`)
    if (this.mode === 'full-access' || permissions.allowsHost(thread(), { host, port, reach })) return
    await this.#ask({ kind: 'host', host, port, reach, address, command: url })
  }

  /** An MCP server may act beyond the sandbox, so in a read-only thread no earlier answer covers a tool that may write. */
  async tool(call: Omit<RequestOf<'tool'>, 'kind' | 'onlyOnce'>, tool: { readOnly: boolean }): Promise<AllowedBy> {
    const { permissions, thread } = this.#options
    if (this.mode === 'full-access') return 'mode'
    const onlyOnce = this.readOnly && !tool.readOnly
    if (!onlyOnce && permissions.allowsTool(thread(), call)) return 'rule'
    await this.#ask({ kind: 'tool', ...call, onlyOnce })
    return 'user'
  }

  /** For a question whose answer the caller acts on. Resolves to null when nobody can answer. */
  question(request: RequestOf<'question' | 'plan' | 'note' | 'form' | 'checks'>, withdrawn?: AbortSignal) {
    const { approver, signal } = this.#options
    return approver.ask(request, withdrawn ? AbortSignal.any([signal, withdrawn]) : signal)
  }

  /** Typing into a shell is running commands, so it passes the same rules. Ctrl-C and Ctrl-D need nothing. */
  async input({ text, cwd, policy }: CommandFacts, chars: string): Promise<void> {
    if (['', '\u0003', '\u0004'].includes(chars)) return
    const sandboxed = policy !== null
    const ruling = await this.#rule({ command: chars.replaceAll('\r', '\n'), cwd, escalate: !sandboxed, reason: null })
    if (ruling.allowedBy !== 'mode') await this.#ask({ kind: 'input', command: text, chars, sandboxed })
  }
}
