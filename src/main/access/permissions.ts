import { EventEmitter } from 'node:events'
import { existsSync, mkdirSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Access, AllowedHost, AllowedTool, Mode, ProjectRules, RuleText } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { Permissions as Listing } from '../../shared/events.ts'
import { AllowedToolId, GrantId, HostId, newId, RuleId, type ProjectId, type ThreadId } from '../../shared/ids.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Granted } from '../sandbox/backend.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { covers } from '../sandbox/policy.ts'
import type { Store } from '../store/store.ts'
import { isInside } from '../system/paths.ts'
import { checkConsent } from './check-consent.ts'
import { normalizePrefix } from './command-rules.ts'
import { modeIn, withWorktree } from './lineage.ts'
import { answerProjectRules, findProjectRules, rulesInForce } from './project-rules.ts'
import { Restrictions } from './restrictions.ts'

/** With a null thread, the whole project. */
type Holder = Pick<AllowedHost, 'projectId' | 'threadId'>

export type NetworkHost = Pick<AllowedHost, 'host' | 'port' | 'reach'>

type McpTool = Pick<AllowedTool, 'server' | 'tool' | 'identity'>

const WEB_PORTS = [80, 443]
const LOCALHOST = ['localhost', '127.0.0.1', '::1']

/** A public site is one host over HTTP and HTTPS; anything else is allowed port by port. */
export function sameHost(a: NetworkHost, b: NetworkHost): boolean {
  const web = a.reach === 'public' && WEB_PORTS.includes(a.port) && WEB_PORTS.includes(b.port)
  const here = LOCALHOST.includes(a.host) && LOCALHOST.includes(b.host)
  return (here || a.host === b.host) && a.reach === b.reach && (web || a.port === b.port)
}

/** All that the user has allowed or forbidden. */
export class Permissions extends EventEmitter<{ changed: [] }> {
  readonly restrictions: Restrictions
  readonly #store: Store
  readonly #warrantHome: WarrantHome
  readonly #forThisRun: Granted[] = []
  readonly #seenRules = new Map<ProjectId, string | undefined>()

  constructor(store: Store, warrantHome: WarrantHome) {
    super()
    this.restrictions = new Restrictions(warrantHome, () => this.writable())
    this.#store = store
    this.#warrantHome = warrantHome
  }

  /** Throws unless the real path is something that can be granted. */
  checkGrantable(real: string): void {
    if (dirname(real) === real)
      throw new Refusal('The whole disk cannot be granted. Full access mode turns the sandbox off.')
    if (['/proc', '/sys', '/dev'].some((folder) => isInside(folder, real)))
      throw new Refusal(`${real} belongs to the kernel, and cannot be granted.`)
    if (isInside(this.#warrantHome.root, real) && !isInside(this.#warrantHome.file('samples'), real))
      throw new Refusal(`${real} holds Warrant's own data, and cannot be granted.`)
  }

  grant(holder: Holder, real: string, access: Access, gitFolder: string | null = null): void {
    this.checkGrantable(real)
    if (!existsSync(real)) throw new Refusal(`${real} does not exist.`)
    this.#store.grants.save({ id: newId(GrantId), ...holder, path: real, access, gitFolder })
    this.emit('changed')
  }

  /** Like `grant`, but never narrows what the holder has, and makes a folder that is to be written. */
  widen(holder: Holder, wanted: Granted): void {
    this.checkGrantable(wanted.path)
    if (wanted.access === 'write' && !existsSync(wanted.path)) mkdirSync(wanted.path, { recursive: true })
    if (!this.#ownGrants(holder).some((grant) => grant.path === wanted.path && covers([grant], wanted)))
      this.grant(holder, wanted.path, wanted.access)
  }

  #ownGrants({ projectId, threadId }: Holder): Granted[] {
    return this.#store.grants.all().filter((grant) => grant.projectId === projectId && grant.threadId === threadId)
  }

  /** Another folder for a project. The widest grant wins, so a narrower one inside it would only mislead. */
  addFolder(projectId: ProjectId, real: string, access: Access, gitFolder: string | null): void {
    const holder = { projectId, threadId: null }
    const others = this.#ownGrants(holder).filter((grant) => grant.path !== real)
    const wider = others.find((grant) => covers([grant], { path: real, access: 'write' }))
    if (wider) throw new Refusal(`${real} can already be read and written through the grant of ${wider.path}.`)
    this.grant(holder, real, access, gitFolder)
  }

  /** A headless run's grants, which are never stored. */
  grantForThisRun(real: string): void {
    this.checkGrantable(real)
    this.#forThisRun.push({ path: real, access: 'write', gitFolder: sharedGitFolderOf(real) })
  }

  async addRules(holder: Holder, rules: RuleText[]): Promise<void> {
    const normal = await Promise.all(
      rules.map(async (rule) => ({ ...rule, prefix: await normalizePrefix(rule.prefix) })),
    )
    for (const { effect, prefix } of normal) this.#store.rules.save({ id: newId(RuleId), ...holder, effect, prefix })
    this.emit('changed')
  }

  allowHost(holder: Holder, { host, port, reach }: NetworkHost): void {
    this.#store.hosts.save({ id: newId(HostId), ...holder, host, port, reach })
    this.emit('changed')
  }

  allowTool(holder: Holder, { server, tool, identity }: McpTool): void {
    this.#store.tools.save({ id: newId(AllowedToolId), ...holder, server, tool, identity })
    this.emit('changed')
  }

  /** Lets commands change files that no snapshot holds. */
  unprotect(thread: Thread, scope: 'thread' | 'always', files: string[]): void {
    const root = this.#store.threads.rootOf(thread)
    for (const file of files) {
      // Stored relative to the thread's folder, a path holds in every worktree and after a move.
      const path = isInside(root, file) ? file.slice(root.length + 1) || '.' : file
      this.#store.unprotected.save({ id: crypto.randomUUID(), ...this.holderFor(thread, scope), path })
    }
    this.emit('changed')
  }

  /** Takes an entry out of one of the store's tables of permissions, and returns it. */
  revoke<Entry extends { id: string }>(table: { all(): Entry[]; remove(id: Entry['id']): void }, id: Entry['id']) {
    const revoked = table.all().find((entry) => entry.id === id)
    table.remove(id)
    this.emit('changed')
    return revoked
  }

  async answerProjectRules(projectId: ProjectId, digest: string, given: boolean): Promise<void> {
    const project = this.#store.projects.get(projectId)
    await answerProjectRules(this.#store, project, digest, given).finally(() => this.emit('changed'))
  }

  /** Where an answer about a thread is kept: a child holds nothing of its own, so it never has more than its parent. */
  holderFor(thread: Thread, scope: 'thread' | 'always'): Holder {
    return { projectId: thread.projectId, threadId: scope === 'thread' ? this.#headId(thread) : null }
  }

  #headId(thread: Thread): ThreadId {
    return this.#store.threads.headOf(thread).id
  }

  modeOf(thread: Thread): Mode {
    return modeIn(this.#store.threads.lineOf(thread))
  }

  /** Planning and exploring take away writing, but not the questions of "Ask every time". */
  asksEveryTime(thread: Thread): boolean {
    return this.#store.threads.headOf(thread).mode === 'ask' || 'unasked' in this.restrictions.in(thread.projectId)
  }

  /** What the user has granted the thread, whatever its mode and wherever it works. */
  heldBy(thread: Thread): Granted[] {
    return [...this.#store.grants.heldBy(thread.projectId, this.#headId(thread)), ...this.#forThisRun]
  }

  /** The project's own folder, if the thread works in a worktree instead. */
  leftBehindBy(thread: Thread): string | null {
    const inWorktree = this.#store.threads.lineOf(thread).some(({ worktree }) => worktree)
    return inWorktree ? this.#store.projects.get(thread.projectId).path : null
  }

  /** What the thread may touch, in its present mode. */
  grantsOf(thread: Thread): Granted[] {
    const project = this.leftBehindBy(thread)
    const held = this.heldBy(thread)
    const readOnly = this.modeOf(thread) === 'read-only'
    const grants = project ? withWorktree(held, project, this.#store.threads.rootOf(thread)) : held
    return grants.map(({ path, gitFolder, borrowed, access }) => ({
      path,
      gitFolder,
      ...(borrowed && { borrowed }),
      access: readOnly ? 'read' : access,
    }))
  }

  canRead(thread: Thread, folder: string): boolean {
    return covers(this.grantsOf(thread), { path: folder, access: 'read' })
  }

  isGranted(folder: string): boolean {
    return covers(this.#store.grants.all(), { path: folder, access: 'read' })
  }

  /** Every folder that some agent can write. */
  writable(): string[] {
    const granted = [...this.#store.grants.all(), ...this.#forThisRun].filter(({ access }) => access === 'write')
    return [...granted.map((grant) => grant.path), this.#warrantHome.file('worktrees')]
  }

  allowsHost(thread: Thread, target: NetworkHost): boolean {
    if (this.restrictions.in(thread.projectId).network) return false
    if (this.restrictions.opensNetwork && target.reach === 'public') return true
    return this.#store.hosts.heldBy(thread.projectId, this.#headId(thread)).some((host) => sameHost(host, target))
  }

  unprotectedFor(thread: Thread): string[] {
    const root = this.#store.threads.rootOf(thread)
    return this.#store.unprotected.heldBy(thread.projectId, this.#headId(thread)).map(({ path }) => resolve(root, path))
  }

  checkConsentOf({ projectId }: Thread) {
    return checkConsent(this.#store, projectId)
  }

  /** The folders and hosts that the user has granted the thread, by name. */
  namesGranted(thread: Thread): string[] {
    return [
      ...this.heldBy(thread).map((grant) => `${grant.access} ${grant.path}`),
      ...this.#store.hosts.heldBy(thread.projectId, this.#headId(thread)).map(({ host, port }) => `${host}:${port}`),
    ]
  }

  allowsTool(thread: Thread, { server, tool, identity }: McpTool): boolean {
    return this.#store.tools
      .heldBy(thread.projectId, this.#headId(thread))
      .some((allowed) => allowed.server === server && allowed.tool === tool && allowed.identity === identity)
  }

  async rulesOf(thread: Thread): Promise<RuleText[]> {
    const project = this.#store.projects.get(thread.projectId)
    return [
      ...this.#store.rules.heldBy(project.id, this.#headId(thread)),
      ...rulesInForce(this.#store, project, await this.#projectRules(project)),
    ]
  }

  async #projectRules(project: Project): Promise<ProjectRules | null> {
    const found = await findProjectRules(this.#store, project)
    if (this.#seenRules.get(project.id) !== found?.digest) {
      this.#seenRules.set(project.id, found?.digest)
      this.emit('changed')
    }
    return found
  }

  async listing(): Promise<Listing> {
    const { grants, rules, hosts, tools, unprotected, projects } = this.#store
    const granted = new Set(grants.all().map((grant) => grant.path))
    const open = projects.all().filter((project) => granted.has(project.path))
    const shipped = await Promise.all(open.map((project) => this.#projectRules(project)))
    return {
      grants: grants.all(),
      rules: rules.all(),
      hosts: hosts.all(),
      tools: tools.all(),
      unprotected: unprotected.all(),
      projectRules: shipped.filter((found) => found !== null),
    }
  }
}
