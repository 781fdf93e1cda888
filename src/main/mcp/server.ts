import { messageOf, Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { McpServer } from '../../shared/mcp.ts'
import { LONGEST_TIMEOUT_MS } from '../config/config-file.ts'
import { digestOf } from '../system/digest.ts'
import type { Supervisor } from '../system/supervisor.ts'
import { recallCatalog, rememberCatalog, type Catalog, type ServerTool } from './catalog.ts'
import type { Connection } from './connection.ts'
import { cautionOf, type Definition, type McpOptions } from './definitions.ts'
import { NeedsSignIn } from './faults.ts'
import { folderOf } from './folders.ts'
import { ServerLog } from './log.ts'
import { SecretStore } from './secrets.ts'
import { settingsOf } from './settings.ts'
import { offers, type Table } from './table.ts'
import { within } from './within.ts'

/** How long after a server's first start a turn still waits for its tools. */
const FIRST_WAIT_MS = 3000
const LONGEST_BACKOFF_MS = 60_000

export interface ServerOptions extends McpOptions {
  supervisor: () => Supervisor
  hasSandbox: () => boolean
  changed: () => void
  /** Reads the server's file again. */
  reread: (definition: Definition) => Promise<void>
}

interface Run {
  stop: AbortController
  opened: Promise<Connection>
  running: boolean
}

/** The parts of a definition that a running server does not follow. */
function launchOf({ identity, standing, table }: Definition): string {
  const { enabled_tools: _on, disabled_tools: _off, required: _required, ...rest } = table ?? {}
  return digestOf(identity, standing, rest)
}

/** One configured server, or a thread's copy of a project's program. It runs only once something needs it. */
export class Server {
  readonly log = new ServerLog()
  /** The threads that may use it, and whether each has called it. */
  readonly users = new Map<ThreadId, boolean>()
  definition: Definition
  startedAt = 0
  readonly #options: ServerOptions
  #catalog: Catalog | null
  #run: Run | null = null
  #ending: Promise<unknown> = Promise.resolve()
  #failure: Refusal | null = null
  #failures = 0
  #retryAt = 0
  #signingIn: AbortController | null = null
  #questions = 0

  constructor(definition: Definition, options: ServerOptions) {
    this.definition = definition
    this.#options = options
    this.#catalog = recallCatalog(options.warrantHome, definition)
  }

  get usable(): boolean {
    return this.definition.standing === 'on' && this.definition.table !== null
  }

  get catalog(): Catalog | null {
    return this.#catalog
  }

  get tools(): ServerTool[] {
    return this.#catalog?.tools.filter(({ name }) => offers(this.definition.table ?? {}, name)) ?? []
  }

  /** It is starting, has not failed before, and what it offers is not known yet. */
  get awaited(): boolean {
    return this.#run !== null && !this.#failure && !this.#catalog
  }

  get cause(): string | null {
    return this.definition.problem ?? (this.#run ? null : this.#failure?.message) ?? null
  }

  /** The thread may use it from now on. */
  admit(threadId: ThreadId): void {
    if (!this.users.has(threadId)) this.users.set(threadId, false)
  }

  #secrets(table: Table): SecretStore {
    return new SecretStore(this.#options, this.definition, table)
  }

  describe(): McpServer {
    const { name, projectId, file, table, standing, identity } = this.definition
    const stopped = this.#failure instanceof NeedsSignIn ? 'needs-sign-in' : this.cause ? 'failed' : 'idle'
    return {
      name,
      projectId,
      file,
      // Nothing of a project's is hidden: the user has to see what would run.
      settings: table && settingsOf(name, table, projectId ? 'shown' : 'hidden'),
      state: standing !== 'on' ? standing : !this.#run ? stopped : this.#run.running ? 'running' : 'starting',
      cause: this.#failure instanceof NeedsSignIn && !this.#failure.failed ? null : this.cause,
      caution: cautionOf(this.definition, this.#options.environment, this.#options.hasSandbox()),
      digest: projectId && table ? identity : null,
      signIn: this.#signingIn ? 'waiting' : table?.url && this.#secrets(table).read().signIn ? 'done' : 'none',
      tools: this.#catalog?.tools.length ?? null,
      asksIn: (this.#questions > 0 && this.definition.threadId) || null,
    }
  }

  redefine(definition: Definition): void {
    const before = this.definition
    this.definition = { ...definition, threadId: before.threadId }
    if (definition.identity !== before.identity) this.#catalog = recallCatalog(this.#options.warrantHome, definition)
    if (launchOf(definition) !== launchOf(before)) void this.reset()
  }

  /** A running sandbox cannot be given another folder or guard, so the program starts afresh. */
  async #stopIfOutdated(): Promise<void> {
    const run = this.#run
    const connection = run?.running ? await run.opened : null
    if ((await connection?.confined?.isOutdated()) && !connection?.busy && this.#run === run) await this.stop()
  }

  /** Starts it unless it runs, or failed too short a while ago, which `eager` overlooks. Throws a Refusal. */
  async connect({ eager = false } = {}): Promise<Connection> {
    if (this.definition.threadId) await this.#stopIfOutdated()
    if (!this.#run && this.definition.projectId) await this.#options.reread(this.definition)
    return this.#start(eager)
  }

  async #start(eager: boolean): Promise<Connection> {
    if (this.#run) return this.#run.opened
    const { table, problem, standing } = this.definition
    if (!table) throw new Refusal(problem)
    if (standing !== 'on') throw new Refusal(standing === 'disabled' ? 'It is turned off.' : 'It needs your consent.')
    const wait = Math.ceil((this.#retryAt - performance.now()) / 1000)
    if (this.#failure && wait > 0 && !eager)
      throw new Refusal(`${this.#failure.message}\nIt can be started again in ${wait} s.`)

    const stop = new AbortController()
    const run: Run = { stop, running: false, opened: this.#open(table, stop) }
    this.#run = run
    this.startedAt = performance.now()
    this.#options.changed()
    const connection = await run.opened
    if (this.#run === run) {
      run.running = true
      this.#failure = null
      this.#options.changed()
    }
    return connection
  }

  /** Like `connect`, but `signal` ends the wait and not the start. A failure's message begins with `otherwise`. */
  async awaitConnection(signal: AbortSignal, otherwise: string, how = { eager: false }): Promise<Connection> {
    const connecting = this.connect(how)
    await within(LONGEST_TIMEOUT_MS, connecting, signal)
    signal.throwIfAborted()
    return connecting.catch((error: unknown) => {
      throw new Refusal(`${otherwise} ${messageOf(error)}`)
    })
  }

  async #open(table: Table, stop: AbortController): Promise<Connection> {
    const options = this.#options
    const { definition, log } = this
    let connection: Connection | undefined
    const lose = (why: Refusal): void => {
      if (stop.signal.aborted) return
      log.notice(why.message)
      this.#failure = why
      // The first failure costs no wait. Only a call that is answered shows that it works again.
      this.#retryAt = performance.now() + Math.min(LONGEST_BACKOFF_MS, 2000 * (2 ** this.#failures++ - 1))
      void this.stop()
    }
    try {
      const [{ Connection }] = await Promise.all([import('./connection.ts'), this.#ending])
      const project = await folderOf(options, definition)
      stop.signal.throwIfAborted()
      const secretStore = this.#secrets(table)
      log.notice('Starting.')
      connection = new Connection({
        name: definition.name,
        threadId: definition.threadId,
        options,
        table,
        project,
        secrets: secretStore.read(),
        secretStore,
        log,
        supervisor: options.supervisor,
        onLost: lose,
        onQuestion: (answered) => {
          if (this.#questions++ === 0) options.changed()
          void Promise.allSettled([answered]).then(() => --this.#questions === 0 && options.changed())
        },
        onRevoked: () => void (stop.signal.aborted || this.stop()),
        onCatalog: (catalog) => {
          if (stop.signal.aborted || JSON.stringify(catalog) === JSON.stringify(this.#catalog)) return
          this.#catalog = catalog
          rememberCatalog(options.warrantHome, definition, catalog)
          options.changed()
        },
      })
      await connection.open(stop.signal)
      return connection
    } catch (error) {
      const why = error instanceof Refusal ? error : new Refusal(log.redact(messageOf(error)))
      lose(why)
      await connection?.close()
      throw why
    }
  }

  answered(): void {
    this.#failures = 0
  }

  /** Starts it as it was just read, and waits a little if that is the only way to learn what it offers. Never throws. */
  async warmUp(signal?: AbortSignal): Promise<void> {
    const { threadId } = this.definition
    // There may be many threads, and most never call it.
    if (threadId && (this.#catalog ??= recallCatalog(this.#options.warrantHome, this.definition))) return
    const started = this.#start(false).then(
      () => void (threadId && !this.users.get(threadId) && this.stop()),
      () => {},
    )
    if (this.#catalog || this.#failure) return
    await within(FIRST_WAIT_MS - (this.#run ? performance.now() - this.startedAt : 0), started, signal)
  }

  /** Resolves once none of its processes is left. */
  async stop(): Promise<void> {
    const run = this.#run
    if (run) {
      this.#run = null
      run.stop.abort(new Refusal('It was stopped.'))
      this.#ending = run.opened.then((connection) => connection.close()).catch(() => {})
      this.#options.changed()
    }
    await this.#ending
  }

  /** Stops it, and forgets how it has fared. */
  reset(): Promise<void> {
    this.#signingIn?.abort()
    this.#signingIn = null
    this.#failure = null
    this.#failures = 0
    this.#options.changed()
    return this.stop()
  }

  async restart(): Promise<void> {
    await this.reset()
    await this.connect().catch((error: unknown) => {
      if (!this.usable) throw error
    })
  }

  async signIn(): Promise<string> {
    const { table } = this.definition
    if (!table?.url || !this.usable) throw new Refusal('Only a server with an address, once it is on, has a sign-in.')
    const { log } = this
    const secrets = this.#secrets(table)
    const attempt = new AbortController()
    this.#signingIn?.abort()
    this.#signingIn = attempt
    const over = (): void => {
      if (this.#signingIn === attempt) this.#signingIn = null
      this.#options.changed()
    }
    try {
      const [{ beginSignIn }, { addressOf }] = await Promise.all([import('./oauth.ts'), import('./launch.ts')])
      const { url, headers } = addressOf({ options: this.#options, table, project: null, secrets: secrets.read(), log })
      if (headers.has('authorization'))
        throw new Refusal('It is set up with a token. Take that out to sign in instead.')
      const { page, done } = await beginSignIn({ url, secrets, log }, table, this.#options.environment, attempt.signal)
      void done
        .then(() => (attempt.signal.aborted ? undefined : this.restart()))
        .catch((error: unknown) => {
          if (!attempt.signal.aborted) this.#failure = new NeedsSignIn(log.redact(messageOf(error)).slice(0, 400))
        })
        .finally(over)
      this.#options.changed()
      return page
    } catch (error) {
      over()
      throw error
    }
  }

  async signOut(): Promise<void> {
    const { table } = this.definition
    await this.reset()
    if (table) this.#secrets(table).change({ signIn: undefined })
    this.#options.changed()
  }
}
