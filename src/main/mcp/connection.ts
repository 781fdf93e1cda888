import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  SdkHttpError,
  UnauthorizedError,
  UrlElicitationRequiredError,
  type RequestOptions,
} from '@modelcontextprotocol/client'
import manifest from '../../../package.json' with { type: 'json' }
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { LONGEST_TIMEOUT_MS } from '../config/config-file.ts'
import type { ConfinedProgram } from '../sandbox/confined-programs.ts'
import type { Supervisor } from '../system/supervisor.ts'
import { Calls, type Caller } from './calls.ts'
import type { Catalog } from './catalog.ts'
import { ChildTransport } from './child-transport.ts'
import { Clock } from './clock.ts'
import { NeedsSignIn, Unanswered } from './faults.ts'
import { elicit } from './forms.ts'
import type { HttpTransport } from './http-transport.ts'
import { addressOf, type Starting } from './launch.ts'
import { place } from './placement.ts'
import type { SecretStore } from './secrets.ts'
import { startupSeconds } from './table.ts'
import { within } from './within.ts'

const STARTUP_SECONDS = 10
/** The sandbox has a cache of its own, so npx or uvx downloads it first. A project cannot raise the limit. */
const PROJECT_STARTUP_SECONDS = 120
const TOOL_SECONDS = 60
/** A call may have changed the list of tools, and waits this long for the new one. */
const RELIST_MS = 2000

export type Send<Result> = (client: Client, options: RequestOptions) => Promise<Result>

export interface ConnectionOptions extends Starting {
  name: string
  /** The one thread that a project's program serves. */
  threadId: ThreadId | undefined
  secretStore: SecretStore
  supervisor: () => Supervisor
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
  readonly #options: ConnectionOptions
  readonly #calls = new Calls()
  readonly #client = new Client(
    { name: 'warrant', title: 'Warrant', version: manifest.version },
    { capabilities: { elicitation: { form: {}, url: {} } } },
  )
  #transport: ChildTransport | HttpTransport | undefined
  #startup: Clock | undefined
  #hasToken = false
  #listing: Promise<void> | null = null
  #stale = false

  constructor(options: ConnectionOptions) {
    this.#options = options
    const { name, log } = options
    const client = this.#client
    client.setRequestHandler('elicitation/create', async ({ params }, { mcpReq: { signal } }) => {
      const asked = { ...params, message: log.redact(params.message) }
      const answer = await this.#calls.withAsker(signal, (ask) => elicit(name, asked, ask))
      if (!answer) log.notice('It asked a question that could not be traced to one thread’s call, so it was cancelled.')
      return answer ?? { action: 'cancel' }
    })
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) =>
      log.write(`[${level}] ${typeof data === 'string' ? data : JSON.stringify(data)}\n`),
    )
    for (const list of ['tools', 'prompts'] as const)
      client.setNotificationHandler(`notifications/${list}/list_changed`, () => {
        this.#list().catch((error: unknown) => log.notice(`Its new list cannot be read: ${messageOf(error)}`))
      })
  }

  /** Returns once its lists are known. Throws a Refusal. */
  async open(stopped: AbortSignal): Promise<void> {
    const { name, threadId, table, options, secretStore, log, onRevoked } = this.#options
    if (table.url) {
      const address = addressOf(this.#options)
      const { HttpTransport } = await import('./http-transport.ts')
      const account = { url: address.url, secrets: secretStore, log }
      this.#hasToken = address.headers.has('authorization')
      this.#transport = new HttpTransport(address, account, this.#calls, options.environment)
    } else {
      const onQuestion = (answered: Promise<unknown>): void => {
        for (const resume of [this.#startup, ...this.#calls.clocks].map((clock) => clock?.pause()))
          void answered.then(resume, resume)
        this.#options.onQuestion(answered)
      }
      const placed = await place(this.#options, threadId, { text: `The MCP server ${name}`, onQuestion, onRevoked })
      this.#transport = new ChildTransport(placed, this.#options.supervisor(), log)
    }
    stopped.throwIfAborted()

    const seconds = startupSeconds(table) ?? (threadId ? PROJECT_STARTUP_SECONDS : STARTUP_SECONDS)
    const { promise: givenUp, reject } = Promise.withResolvers<never>()
    const advice = threadId ? 'Look at its log.' : 'Look at its log, or raise startup_timeout_sec.'
    this.#startup = new Clock(seconds, () => reject(new Refusal(`It did not start within ${seconds} s. ${advice}`)))
    stopped.addEventListener('abort', () => reject(stopped.reason))
    try {
      const connected = this.#client.connect(this.#transport, { timeout: LONGEST_TIMEOUT_MS })
      await Promise.race([connected.then(() => this.#list()), givenUp])
    } catch (error) {
      throw this.#explain(error)
    } finally {
      this.#startup.stop()
    }
    this.#client.onclose = () => this.#options.onLost(this.#explain(new Refusal('The connection ended.')))
  }

  /** Null outside the sandbox. */
  get confined(): ConfinedProgram | null {
    return this.#transport instanceof ChildTransport ? this.#transport.placed.confined : null
  }

  get busy(): boolean {
    return this.#calls.clocks.length > 0
  }

  /** A failed call's text, with what the sandbox had to do with it. */
  withObstacle(said: string): string {
    const obstacle =
      this.#transport instanceof ChildTransport && !this.#transport.cause && this.#transport.obstacle(said)
    return obstacle ? `${said}\nA project’s server runs in the thread’s sandbox. ${obstacle}` : said
  }

  /** However many changes are announced meanwhile, one more reading follows. */
  #list(): Promise<void> {
    this.#stale = true
    const read = async (): Promise<void> => {
      while (this.#stale) {
        this.#stale = false
        this.#options.onCatalog(await this.#readCatalog())
      }
    }
    return (this.#listing ??= read().finally(() => (this.#listing = null)))
  }

  async #readCatalog(): Promise<Catalog> {
    const { log } = this.#options
    const has = this.#client.getServerCapabilities() ?? {}
    const fresh = { cacheMode: 'bypass' } as const
    const [tools, prompts] = await Promise.all([
      has.tools && this.#client.listTools(undefined, fresh),
      has.prompts &&
        this.#client.listPrompts(undefined, fresh).catch((error: unknown) => {
          log.notice(`Its prompts cannot be listed: ${messageOf(error)}`)
          return null
        }),
    ])
    return {
      tools: (tools?.tools ?? []).map(({ name, title, description, inputSchema, annotations }) => ({
        name,
        description: log.redact(description ?? title ?? ''),
        readOnly: annotations?.readOnlyHint === true,
        schema: inputSchema,
      })),
      prompts: (prompts?.prompts ?? []).map(({ name, description = '', arguments: taken = [] }) => ({
        name,
        description,
        arguments: taken.map(({ name, description = '', required = false }) => ({ name, description, required })),
      })),
      resources: has.resources !== undefined,
    }
  }

  #explain(error: unknown): Refusal {
    const ended = this.#transport instanceof ChildTransport && this.#transport.cause
    if (ended) return new Refusal(ended)
    if (error instanceof Refusal) return error
    if (error instanceof UrlElicitationRequiredError) {
      const pages = error.elicitations.map(({ message, url }) => `${url} (${message})`)
      return new Refusal(`It needs the user to visit ${pages.join(' and ')} first.`)
    }
    const status = error instanceof SdkHttpError ? error.status : null
    if (error instanceof UnauthorizedError || error instanceof InsufficientScopeError || status === 401)
      return this.#hasToken ? new Refusal('It refused the token. Give it a valid one in Settings.') : new NeedsSignIn()
    const cause = error instanceof TypeError && error.cause ? error.cause : null
    const text = cause
      ? `It cannot be reached: ${messageOf(cause) || codeOf(cause)}`
      : `${status ? `It answered HTTP ${status}. ` : ''}${messageOf(error)}`
    return new Refusal(this.#options.log.redact(text).slice(0, 2000))
  }

  /** Sends it once. Throws a Refusal when the server turned it down, and Unanswered when there is no telling. */
  async request<Result>(caller: Caller, send: Send<Result>): Promise<Result> {
    const { table, onLost } = this.#options
    const manner = { seconds: table.tool_timeout_sec ?? TOOL_SECONDS, sharedStream: !table.url }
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
      if (why instanceof NeedsSignIn || forgotten || error instanceof TypeError) onLost(why)
      if (forgotten) throw new Refusal(`${why.message}\nNothing ran. The next call starts a new session.`)
      const unsent = error instanceof TypeError && codeOf(error.cause) === 'ECONNREFUSED'
      if (why instanceof NeedsSignIn || unsent || (status >= 400 && status < 500 && status !== 408)) throw why
      throw new Unanswered(why.message)
    }
  }

  async close(): Promise<void> {
    this.#client.onclose = undefined
    await this.#transport?.close()
  }
}
