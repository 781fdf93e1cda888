import { messageOf, Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { digestOf } from '../system/digest.ts'
import { untilAborted, within } from '../system/waiting.ts'
import { recallCatalog, rememberCatalog, type Catalog, type ServerTool } from './catalog.ts'
import type { Connection } from './connection.ts'
import type { Definition } from './definitions.ts'
import type { Starting } from './launch.ts'
import { ServerLog } from './log.ts'
import { SecretStore } from './secrets.ts'
import { offers } from './table.ts'

/** How long after a server's first start a turn still waits for its tools. */
const FIRST_WAIT_MS = 3000
const LONGEST_BACKOFF_MS = 60_000

export type ServerOptions = Starting['options'] & {
  changed: () => void
  /** Reads the server's file again. */
  reread: (definition: Definition) => Promise<void>
}

interface Run {
  stop: AbortController
  opened: Promise<Connection>
  state: 'starting' | 'running'
}

/** The parts of a definition that a running server does not follow. */
function launchOf({ identity, standing, table }: Definition): string {
  const { enabled_tools: _on, disabled_tools: _off, required: _required, ...rest } = table
  return digestOf(identity, standing, rest)
}

/** Starts and stops one configured server, or a thread's copy of a project's program. It runs only once it is needed. */
export class Server implements Starting {
  readonly threadId: ThreadId | null
  readonly options: ServerOptions
  readonly log = new ServerLog()
  /** The threads that may use it, and whether each has called it. */
  readonly users = new Map<ThreadId, boolean>()
  definition: Definition
  catalog: Catalog | null
  startedAt = 0
  failure: Refusal | null = null
  signingIn: AbortController | null = null
  /** The hosts that it waits for the user to allow or refuse. */
  questions = 0
  #run: Run | null = null
  #ending: Promise<unknown> = Promise.resolve()
  #failures = 0
  #retryAt = 0

  constructor(definition: Definition, threadId: ThreadId | null, options: ServerOptions) {
    this.definition = definition
    this.threadId = threadId
    this.options = options
    this.catalog = recallCatalog(options.warrantHome, definition)
  }

  get state(): Run['state'] | 'stopped' {
    return this.#run?.state ?? 'stopped'
  }

  get usable(): boolean {
    return this.definition.standing === 'on' && !this.definition.problem
  }

  get tools(): ServerTool[] {
    return this.catalog?.tools.filter(({ name }) => offers(this.definition.table, name)) ?? []
  }

  get secrets(): SecretStore {
    return new SecretStore(this.options.keys, this.definition)
  }

  /** The thread may use it from now on. */
  admit(threadId: ThreadId): void {
    if (!this.users.has(threadId)) this.users.set(threadId, false)
  }

  redefine(definition: Definition): void {
    const before = this.definition
    this.definition = definition
    if (definition.identity !== before.identity) this.catalog = recallCatalog(this.options.warrantHome, definition)
    if (launchOf(definition) !== launchOf(before)) void this.reset()
  }

  /** A running sandbox cannot be given another folder or guard, so the program starts afresh. */
  async #stopIfOutdated(run: Run): Promise<void> {
    const connection = await run.opened
    if ((await connection.confined?.isOutdated()) && !connection.busy && this.#run === run) await this.stop()
  }

  /** Starts it unless it runs, or failed too short a while ago, which `eager` overlooks. Throws a Refusal. */
  async connect({ eager = false } = {}): Promise<Connection> {
    if (this.threadId && this.#run?.state === 'running') await this.#stopIfOutdated(this.#run)
    if (!this.#run && this.definition.projectId) await this.options.reread(this.definition)
    return this.#start(eager)
  }

  /** Like `connect`, but `signal` ends the wait and not the start. A failure's message begins with `otherwise`. */
  awaitConnection(signal: AbortSignal, otherwise: string, how = { eager: false }): Promise<Connection> {
    const connecting = this.connect(how).catch((error: unknown) => {
      throw new Refusal(`${otherwise} ${messageOf(error)}`)
    })
    return untilAborted(connecting, signal)
  }

  async #start(eager: boolean): Promise<Connection> {
    if (this.#run) return this.#run.opened
    const { problem, standing } = this.definition
    if (problem) throw new Refusal(problem)
    if (standing !== 'on') throw new Refusal(standing === 'disabled' ? 'It is turned off.' : 'It needs your consent.')
    const wait = Math.ceil((this.#retryAt - performance.now()) / 1000)
    if (this.failure && wait > 0 && !eager)
      throw new Refusal(`${this.failure.message}\nIt can be started again in ${wait} s.`)

    const stop = new AbortController()
    const run: Run = { stop, state: 'starting', opened: this.#open(stop.signal) }
    this.#run = run
    this.startedAt = performance.now()
    this.options.changed()
    const connection = await run.opened
    if (this.#run === run) {
      run.state = 'running'
      this.failure = null
      this.options.changed()
    }
    return connection
  }

  async #open(stopped: AbortSignal): Promise<Connection> {
    const { log, options } = this
    let connection: Connection | undefined
    const onLost = (why: Refusal): void => {
      if (stopped.aborted) return
      log.notice(why.message)
      this.failure = why
      // The first failure costs no wait. Only a call that is answered shows that it works again.
      this.#retryAt = performance.now() + Math.min(LONGEST_BACKOFF_MS, 2000 * (2 ** this.#failures++ - 1))
      void this.stop()
    }
    try {
      const [{ Connection }] = await Promise.all([import('./connection.ts'), this.#ending])
      stopped.throwIfAborted()
      log.notice('Starting.')
      connection = new Connection(this, {
        onLost,
        onQuestion: (answered) => {
          if (this.questions++ === 0) options.changed()
          void Promise.allSettled([answered]).then(() => --this.questions === 0 && options.changed())
        },
        onRevoked: () => void (stopped.aborted || this.stop()),
        onCatalog: (catalog) => {
          if (stopped.aborted || JSON.stringify(catalog) === JSON.stringify(this.catalog)) return
          this.catalog = catalog
          rememberCatalog(options.warrantHome, this.definition, catalog)
          options.changed()
        },
      })
      await connection.open(stopped)
      return connection
    } catch (error) {
      const why = error instanceof Refusal ? error : new Refusal(log.redact(messageOf(error)))
      onLost(why)
      await connection?.close()
      throw why
    }
  }

  answered(): void {
    this.#failures = 0
  }

  /** Starts it as it was just read, and waits a little if that is the only way to learn what it offers. Never throws. */
  async warmUp(signal?: AbortSignal): Promise<void> {
    const { threadId } = this
    // There may be many threads, and most never call it.
    if (threadId && (this.catalog ??= recallCatalog(this.options.warrantHome, this.definition))) return
    const started = this.#start(false).then(
      () => void (threadId && !this.users.get(threadId) && this.stop()),
      () => {},
    )
    if (this.catalog || this.failure) return
    await within(FIRST_WAIT_MS - (this.#run ? performance.now() - this.startedAt : 0), started, signal)
  }

  /** Resolves once none of its processes is left. */
  async stop(): Promise<void> {
    const run = this.#run
    if (run) {
      this.#run = null
      run.stop.abort(new Refusal('It was stopped.'))
      this.#ending = run.opened.then((connection) => connection.close()).catch(() => {})
      this.options.changed()
    }
    await this.#ending
  }

  /** Stops it, and forgets how it has fared. */
  reset(): Promise<void> {
    this.signingIn?.abort()
    this.signingIn = null
    this.failure = null
    this.#failures = 0
    this.options.changed()
    return this.stop()
  }

  async restart(): Promise<void> {
    await this.reset()
    await this.connect().catch((error: unknown) => {
      if (!this.usable) throw error
    })
  }
}
