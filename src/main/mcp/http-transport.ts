import { setTimeout as sleep } from 'node:timers/promises'
import { isJSONRPCRequest, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import type { Environment } from '../system/environment.ts'
import type { Calls } from './calls.ts'
import { fetcherFor, type Fetcher } from './fetching.ts'
import type { Address } from './launch.ts'
import { signedIn, type Account } from './oauth.ts'

const PARTING_MS = 500

/** Streamable HTTP. Its headers go to the server alone: the client follows no redirect to another origin. */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly #calls: Calls
  readonly #fetcher: Fetcher
  readonly #unanswered = new Set<unknown>()
  #closed: Promise<void> | undefined

  constructor({ url, headers }: Address, account: Account, calls: Calls, environment: Environment) {
    const fetcher = fetcherFor(environment)
    super(url, {
      fetch: fetcher.fetch,
      requestInit: { headers },
      redirectPolicy: 'same-origin',
      authProvider: headers.has('authorization') ? undefined : signedIn(account, fetcher.fetch),
      onInsufficientScope: 'throw',
    })
    this.#calls = calls
    this.#fetcher = fetcher
  }

  override start(): Promise<void> {
    const deliver = this.onmessage
    this.onmessage = (message) => {
      if (!('method' in message)) this.#unanswered.delete(message.id)
      deliver?.(message)
    }
    return super.start()
  }

  /** Without this, a call whose server died would wait out its whole timeout. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options)
    const call = this.#calls.current
    this.#unanswered.add(message.id)
    const onRequestStreamEnd = (): void => {
      if (this.#unanswered.delete(message.id)) call?.giveUp('the connection ended before it answered')
    }
    return super.send(message, { ...options, onRequestStreamEnd })
  }

  override close(): Promise<void> {
    return (this.#closed ??= this.#close())
  }

  async #close(): Promise<void> {
    await Promise.race([this.terminateSession().catch(() => {}), sleep(PARTING_MS, null, { ref: false })])
    await super.close()
    await this.#fetcher.close()
  }
}
