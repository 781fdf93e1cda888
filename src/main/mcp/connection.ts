import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  SdkHttpError,
  UnauthorizedError,
  UrlElicitationRequiredError,
  type RequestOptions,
  type Transport,
} from '@modelcontextprotocol/client'
import manifest from '../../../package.json' with { type: 'json' }
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import { LONGEST_TIMEOUT_MS } from '../config/config-file.ts'
import type { ConfinedProgram } from '../sandbox/confined-programs.ts'
import { untilAborted, within } from '../system/waiting.ts'
import { Calls, type Caller } from './calls.ts'
import { readCatalog, type Catalog } from './catalog.ts'
import { ChildTransport } from './child-transport.ts'
import { Clock } from './clock.ts'
import { NeedsSignIn, Unanswered } from './faults.ts'
import { elicit } from './forms.ts'
import { HttpTransport } from './http-transport.ts'
import type { Starting } from './launch.ts'
import { programOf } from './program.ts'
import { SseTransport } from './sse-transport.ts'
import { startupSeconds } from './table.ts'

const STARTUP_SECONDS = 10
/** The sandbox has a cache of its own, so npx or uvx downloads it first. A project cannot raise the limit. */
const PROJECT_STARTUP_SECONDS = 120
const TOOL_SECONDS = 60
/** A call may have changed the list of tools, and waits this long for the new one. */
const RELIST_MS = 2000

/**
 * Tried in this order. Most servers take the handshake of 2025, and some of those die of the question by which the
 * protocol of 2026-07-28 begins.
 */
type Dialect = 'handshake' | 'discovery' | 'sse'

/** The server is there, and does not take what it was sent. */
const isMisunderstanding = (error: unknown): boolean =>
  error instanceof ProtocolError || (error instanceof SdkHttpError && [400, 404, 405].includes(error.status))

export type Send<Result> = (client: Client, options: RequestOptions) => Promise<Result>

interface Listeners {
  onCatalog: (catalog: Catalog) => void
  /** It is of no further use. */
  onLost: (why: Refusal) => void
  /** It waits for the user to allow or refuse a host. */
  onQuestion: (answered: Promise<unknown>) => void
  /** It has more access than its thread has now. */
  onRevoked: () => void
}

/** One run of a server, from its start to its end. */
export class Connection {
  readonly #server: Starting
  readonly #listeners: Listeners
  readonly #calls = new Calls()
  #client: Client
  #child: ChildTransport | undefined
  #http: HttpTransport | SseTransport | undefined
  #startup: Clock | undefined
  #listing: Promise<void> | null = null
  #stale = false

  constructor(server: Starting, listeners: Listeners) {
    this.#server = server
    this.#listeners = listeners
    this.#client = this.#clientFor('handshake')
  }

  #clientFor(dialect: Dialect): Client {
    const { definition, log } = this.#server
    const onChanged = (): void =>
      void this.#list().catch((error: unknown) => log.notice(`Its new list cannot be read: ${messageOf(error)}`))
    // A server of 2026 announces changes only to those who subscribe.
    const subscription = { autoRefresh: false, debounceMs: 0, onChanged }
    const client = new Client(
      { name: 'warrant', title: 'Warrant', version: manifest.version },
      {
        capabilities: { elicitation: { form: {}, url: {} } },
        ...(dialect === 'discovery' && {
          versionNegotiation: { mode: 'auto' },
          listChanged: { tools: subscription, prompts: subscription },
        }),
      },
    )
    client.setRequestHandler('elicitation/create', async ({ params }, { mcpReq: { signal } }) => {
      const asked = { ...params, message: log.redact(params.message) }
      const answer = await this.#calls.withAsker(signal, (ask) => elicit(definition.name, asked, ask))
      if (!answer) log.notice('It asked a question that could not be traced to one thread’s call, so it was cancelled.')
      return answer ?? { action: 'cancel' }
    })
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) =>
      log.write(`[${level}] ${typeof data === 'string' ? data : JSON.stringify(data)}\n`),
    )
    for (const list of ['tools', 'prompts'] as const)
      client.setNotificationHandler(`notifications/${list}/list_changed`, onChanged)
    return client
  }

  async #prepareChild(): Promise<ChildTransport> {
    const { definition, options, log } = this.#server
    const { onRevoked } = this.#listeners
    const onQuestion = (answered: Promise<unknown>): void => {
      for (const clock of [this.#startup, ...this.#calls.clocks]) clock?.pauseUntil(answered)
      this.#listeners.onQuestion(answered)
    }
    const program = await programOf(this.#server, { text: `The MCP server ${definition.name}`, onQuestion, onRevoked })
    return new ChildTransport(program, options.supervisor(), log)
  }

  async #transportFor(dialect: Dialect): Promise<Transport> {
    if (!this.#server.definition.table.url) return (this.#child = await this.#prepareChild())
    return (this.#http =
      dialect === 'sse' ? new SseTransport(this.#server) : new HttpTransport(this.#server, this.#calls))
  }

  async #connect(first: Transport, signal: AbortSignal): Promise<void> {
    const connect = (transport: Transport) =>
      untilAborted(this.#client.connect(transport, { timeout: LONGEST_TIMEOUT_MS }), signal)
    try {
      return await connect(first)
    } catch (refused) {
      if (!isMisunderstanding(refused)) throw refused
      for (const dialect of this.#http ? (['discovery', 'sse'] as const) : (['discovery'] as const)) {
        await this.close()
        signal.throwIfAborted()
        this.#client = this.#clientFor(dialect)
        try {
          const transport = await this.#transportFor(dialect)
          signal.throwIfAborted()
          return await connect(transport)
        } catch (error) {
          if (signal.aborted || error instanceof UnauthorizedError) throw error
        }
      }
      throw refused
    }
  }

  /** Returns once its lists are known. Throws a Refusal. */
  async open(stopped: AbortSignal): Promise<void> {
    const { definition, threadId } = this.#server
    const transport = await this.#transportFor('handshake')
    stopped.throwIfAborted()

    const seconds = startupSeconds(definition.table) ?? (threadId ? PROJECT_STARTUP_SECONDS : STARTUP_SECONDS)
    const advice = threadId ? 'Look at its log.' : 'Look at its log, or raise startup_timeout_sec.'
    const late = new AbortController()
    this.#startup = new Clock(seconds, () => late.abort(new Refusal(`It did not start within ${seconds} s. ${advice}`)))
    try {
      const signal = AbortSignal.any([stopped, late.signal])
      await this.#connect(transport, signal)
      await untilAborted(this.#list(), signal)
    } catch (error) {
      throw this.#explain(error)
    } finally {
      this.#startup.stop()
    }
    this.#client.onclose = () => this.#listeners.onLost(this.#explain(new Refusal('The connection ended.')))
  }

  /** Null outside the sandbox. */
  get confined(): ConfinedProgram | null {
    return this.#child?.program.confined ?? null
  }

  get busy(): boolean {
    return this.#calls.clocks.length > 0
  }

  /** A failed call's text, with what the sandbox had to do with it. */
  withObstacle(said: string): string {
    const obstacle = !this.#child?.cause && this.#child?.obstacle(said)
    return obstacle ? `${said}\nA project’s server runs in the thread’s sandbox. ${obstacle}` : said
  }

  /** However many changes are announced meanwhile, one more reading follows. */
  #list(): Promise<void> {
    this.#stale = true
    const read = async (): Promise<void> => {
      while (this.#stale) {
        this.#stale = false
        this.#listeners.onCatalog(await readCatalog(this.#client, this.#server.log))
      }
    }
    return (this.#listing ??= read().finally(() => (this.#listing = null)))
  }

  #explain(error: unknown): Refusal {
    if (this.#child?.cause) return new Refusal(this.#child.cause)
    if (error instanceof Refusal) return error
    if (error instanceof UrlElicitationRequiredError) {
      const pages = error.elicitations.map(({ message, url }) => `${url} (${message})`)
      return new Refusal(`It needs the user to visit ${pages.join(' and ')} first.`)
    }
    const status = error instanceof SdkHttpError ? error.status : null
    if (error instanceof UnauthorizedError || error instanceof InsufficientScopeError || status === 401)
      return this.#http?.hasToken
        ? new Refusal('It refused the token. Give it a valid one in Settings.')
        : new NeedsSignIn()
    const cause = error instanceof TypeError && error.cause ? error.cause : null
    const text = cause
      ? `It cannot be reached: ${messageOf(cause) || codeOf(cause)}`
      : `${status ? `It answered HTTP ${status}. ` : ''}${messageOf(error)}`
    return new Refusal(this.#server.log.redact(text).slice(0, 2000))
  }

  /** Sends it once. Throws a Refusal when the server turned it down, and Unanswered when there is no telling. */
  async request<Result>(caller: Caller, send: Send<Result>): Promise<Result> {
    const { table } = this.#server.definition
    const manner = {
      seconds: table.tool_timeout_sec ?? TOOL_SECONDS,
      sharedStream: !(this.#http instanceof HttpTransport),
    }
    try {
      const result = await this.#calls.run(caller, manner, (signal) =>
        send(this.#client, { signal, timeout: LONGEST_TIMEOUT_MS }),
      )
      if (this.#listing) await within(RELIST_MS, this.#listing, caller.signal)
      return result
    } catch (error) {
      if (caller.signal.aborted || error instanceof Unanswered) throw error
      const why = this.#explain(error)
      if (error instanceof ProtocolError) throw why
      const status = error instanceof SdkHttpError ? error.status : 0
      // Servers answer either way for a session that they have forgotten.
      const forgotten = status === 400 || status === 404
      if (why instanceof NeedsSignIn || forgotten || error instanceof TypeError) this.#listeners.onLost(why)
      if (forgotten) throw new Refusal(`${why.message}\nNothing ran. The next call starts a new session.`)
      const unsent = error instanceof TypeError && codeOf(error.cause) === 'ECONNREFUSED'
      if (why instanceof NeedsSignIn || unsent || (status >= 400 && status < 500 && status !== 408)) throw why
      throw new Unanswered(why.message)
    }
  }

  async close(): Promise<void> {
    this.#client.onclose = undefined
    await (this.#child ?? this.#http)?.close()
  }
}
