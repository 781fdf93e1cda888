import { EventEmitter } from 'node:events'
import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { McpServer, McpServerRef } from '../../shared/mcp.ts'
import type { Thread } from '../../shared/threads.ts'
import { covers } from '../sandbox/policy.ts'
import { Supervisor } from '../system/supervisor.ts'
import type { Tool } from '../tools/tool.ts'
import { forgetCatalog } from './catalog.ts'
import {
  consentSubject,
  isProjectProgram,
  projectDefinitions,
  userDefinitions,
  type Definition,
  type McpOptions,
} from './definitions.ts'
import { offer } from './offer.ts'
import { Server, type ServerOptions } from './server.ts'
import { statusOf, warningsFor } from './status.ts'

const keyOf = ({ projectId, name }: McpServerRef): string => `${projectId ?? ''}/${name}`

function requireRunning(server: Server, signal: AbortSignal): Promise<unknown> {
  const otherwise = `The MCP server ${server.definition.name} is required, and is not running.`
  return server.awaitConnection(signal, otherwise, { eager: true })
}

/** The user's MCP servers and the projects' own. */
export class McpServers extends EventEmitter<{ changed: [] }> {
  readonly options: ServerOptions
  /** Each server comes before the threads' copies of it. */
  readonly #servers = new Set<Server>()
  readonly #leaving = new Set<Promise<void>>()
  /** What each thread has been warned of, so that it is said once. */
  readonly #warned = new Map<ThreadId, Set<string>>()
  /** Projects that a headless run was granted, which no stored grant shows. */
  readonly #grantedForThisRun = new Set<ProjectId>()
  readonly #oneAtATime = pLimit(1)
  #supervisor: Supervisor | undefined
  #hasSandbox = true
  #closed = false

  constructor(options: McpOptions) {
    super()
    this.options = {
      ...options,
      supervisor: () => (this.#supervisor ??= new Supervisor()),
      changed: () => {
        if (!this.#closed) this.emit('changed')
      },
      reread: ({ projectId }) => this.#readProjects(projectId),
    }
    if (!options.attended) return
    options.permissions.on('changed', () => void this.#readProjects(null).catch(() => {}))
    this.refresh().catch(() => {})
  }

  /** A server, and then its copies. */
  #family({ projectId, name }: McpServerRef): Server[] {
    return [...this.#servers].filter(({ definition }) => definition.name === name && definition.projectId === projectId)
  }

  /** A project's program runs in a thread's sandbox and folder, so each thread gets a copy. Any other is shared. */
  #copyFor(threadId: ThreadId, server: Server): Server {
    if (!isProjectProgram(server.definition)) return server
    const [, ...copies] = this.#family(server.definition)
    for (const copy of copies)
      if (copy.threadId && copy.users.size === 0 && !this.options.store.threads.find(copy.threadId))
        this.#servers.delete(copy)
    const own = copies.find((copy) => copy.threadId === threadId)
    const copy = own ?? new Server(server.definition, threadId, this.options)
    this.#servers.add(copy)
    return copy
  }

  /** The copy whose state and log stand for the server: that which started last. */
  #latest(server: Server): Server {
    const candidates = isProjectProgram(server.definition) ? this.#family(server.definition) : []
    return candidates.reduce((last, each) => (each.startedAt > last.startedAt ? each : last), server)
  }

  #define(projectId: ProjectId | null, definitions: Definition[]): void {
    if (this.#closed) return
    const present = () => [...this.#servers].filter(({ definition }) => definition.projectId === projectId)
    const before = JSON.stringify(present().map(({ definition }) => definition))
    for (const server of present()) {
      const definition = definitions.find(({ name }) => name === server.definition.name)
      if (definition) server.redefine(definition)
      else this.#drop(server)
    }
    for (const definition of definitions)
      if (this.#family(definition).length === 0) this.#servers.add(new Server(definition, null, this.options))
    if (JSON.stringify(present().map(({ definition }) => definition)) !== before) this.emit('changed')
  }

  #drop(server: Server): void {
    this.#servers.delete(server)
    // A turn may still hold its tools.
    server.redefine({ ...server.definition, standing: 'disabled' })
    const left = server.reset().finally(() => this.#leaving.delete(left))
    this.#leaving.add(left)
  }

  #readUser(): void {
    this.#define(null, userDefinitions(this.options))
  }

  /** One project's servers, or with null all projects'. */
  #readProjects(only: ProjectId | null): Promise<void> {
    return this.#oneAtATime(async () => {
      if (this.#closed) return
      const { store, permissions } = this.options
      const projects = store.projects.all()
      for (const server of this.#servers) {
        const { projectId } = server.definition
        if (projectId && !projects.some(({ id }) => id === projectId)) this.#drop(server)
      }
      for (const project of projects.filter(({ id }) => !only || id === only)) {
        const granted = this.#grantedForThisRun.has(project.id) || permissions.isGranted(project.path)
        const definitions = granted ? await projectDefinitions(this.options, project) : []
        if (definitions.length > 0) this.#hasSandbox = (await this.options.sandboxStatus()).state === 'on'
        this.#define(project.id, definitions)
      }
    })
  }

  async refresh(): Promise<void> {
    this.#readUser()
    await this.#readProjects(null)
  }

  /** A project cannot stand in for one of the user's servers, so of two with one name only the user's counts. */
  #listed(): Server[] {
    const isShadowed = ({ projectId, name }: Definition) => projectId && this.#family({ projectId: null, name })[0]
    return [...this.#servers]
      .filter(({ threadId, definition }) => !threadId && !isShadowed(definition))
      .toSorted((a, b) => (keyOf(a.definition) < keyOf(b.definition) ? -1 : 1))
  }

  listing(): McpServer[] {
    return this.#listed().map((server) => statusOf(this.#latest(server), this.#hasSandbox))
  }

  async find(ref: McpServerRef): Promise<Server> {
    if (ref.projectId) await this.#readProjects(ref.projectId)
    else this.#readUser()
    const [server] = this.#family(ref)
    if (!server) throw new Refusal(`There is no MCP server named ${ref.name}.`)
    return server
  }

  /** As Settings show it. */
  async shown(ref: McpServerRef): Promise<Server> {
    return this.#latest(await this.find(ref))
  }

  /** A project's program is tried in the sandbox of the project's latest thread. */
  async restart(ref: McpServerRef): Promise<void> {
    await this.stop(ref)
    const server = await this.find(ref)
    if (!ref.projectId || !isProjectProgram(server.definition)) return server.restart()
    const { threads, turns } = this.options.store
    const candidates = threads.page(ref.projectId).filter(({ parent, worktree }) => !parent && !worktree)
    // A question about a host belongs to a turn.
    const thread = candidates.find(({ id }) => turns.latest(id)) ?? candidates[0]
    if (!thread) throw new Refusal('It runs in a thread’s sandbox. Start a thread in this project first.')
    const copy = this.#copyFor(thread.id, server)
    copy.admit(thread.id)
    await copy.restart()
  }

  /** After a change to the user's server of that name, whose secrets may be new even where its table is not. */
  async edited(name: string): Promise<void> {
    this.#readUser()
    const [server] = this.#family({ projectId: null, name })
    if (!server) this.#forget(name)
    await Promise.all([server?.reset(), ...this.#leaving])
  }

  /** What is kept about a server that the user removed or renamed. A project's own of that name keeps its allowed tools. */
  #forget(name: string): void {
    const { warrantHome, store, permissions } = this.options
    forgetCatalog(warrantHome, { projectId: null, name })
    for (const { id, projectId, server, identity } of store.tools.all()) {
      const isProjects = this.#family({ projectId, name })[0]?.definition.identity === identity
      if (server === name && !isProjects) permissions.revoke(store.tools, id)
    }
  }

  async consent(projectId: ProjectId, name: string, digest: string, given: boolean): Promise<void> {
    const { identity, problem } = (await this.find({ projectId, name })).definition
    if (problem) throw new Refusal(problem)
    if (identity !== digest) throw new Refusal(`${name} changed while you were reading it. Look again.`)
    this.options.store.consents.save(projectId, consentSubject(name), { digest, given, content: '' })
    await this.#readProjects(projectId)
    if (!given) await this.stop({ projectId, name })
  }

  /** In all threads. It starts afresh when it is next needed. */
  async stop(ref: McpServerRef): Promise<void> {
    await this.find(ref)
    await Promise.all(this.#family(ref).map((server) => server.reset()))
  }

  #of({ id, projectId }: Thread): Server[] {
    const servers = this.#listed().filter(({ definition }) => (definition.projectId ?? projectId) === projectId)
    return servers.map((server) => this.#copyFor(id, server))
  }

  /** The servers that a thread can use, as the files define them now. */
  async usableBy(thread: Thread): Promise<Server[]> {
    const { attended, permissions, store } = this.options
    const { id, path } = store.projects.get(thread.projectId)
    if (!attended && covers(permissions.grantsOf(thread), { path, access: 'read' })) this.#grantedForThisRun.add(id)
    this.#readUser()
    await this.#readProjects(id)
    return this.#of(thread).filter(({ usable }) => usable)
  }

  /** As a turn begins. The returned function is asked before each request. Throws when a required server fails. */
  async toolsFor(thread: Thread, signal: AbortSignal, warn: (text: string) => void): Promise<() => Tool[]> {
    const servers = await this.usableBy(thread)
    if (this.#of(thread).length === 0) return () => []
    signal.throwIfAborted()
    await Promise.all(
      servers.map((server) => {
        server.admit(thread.id)
        return server.definition.table.required ? requireRunning(server, signal) : server.warmUp(signal)
      }),
    )
    signal.throwIfAborted()

    const warned = this.#warned.get(thread.id) ?? new Set()
    this.#warned.set(thread.id, warned)
    return () => {
      const now = this.#of(thread)
      for (const warning of warningsFor(thread, now)) {
        if (!warned.has(warning)) warn(warning)
        warned.add(warning)
      }
      return offer(now, thread.id, this.options.warrantHome)
    }
  }

  /** A thread that has called a server may have left something in it, such as an open page. */
  #uses(threadId: ThreadId, called: boolean): boolean {
    const thread = this.options.store.threads.find(threadId)
    return thread?.state === 'running' || (called && thread?.parent === null)
  }

  /** The thread was stopped, archived or lost its grant. */
  async release(threadId: ThreadId): Promise<void> {
    this.#warned.delete(threadId)
    const used = [...this.#servers].filter(({ users }) => users.delete(threadId))
    const unused = used.filter(({ users }) => ![...users].some(([other, called]) => this.#uses(other, called)))
    await Promise.all(unused.map((server) => server.stop()))
  }

  async close(): Promise<void> {
    this.#closed = true
    for (const server of this.#servers) this.#drop(server)
    await Promise.all([...this.#leaving, this.#oneAtATime(() => {})])
    await this.#supervisor?.close()
  }
}
