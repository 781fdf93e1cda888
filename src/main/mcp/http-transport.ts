import { isJSONRPCRequest, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { within } from '../system/waiting.ts'
import type { Calls } from './calls.ts'
import { fetchIn } from './fetching.ts'
import { addressOf, type Starting } from './launch.ts'
import { signedIn } from './oauth.ts'

const PARTING_MS = 500

/** Streamable HTTP. Its headers go to the server alone: the client follows no redirect to another origin. */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly hasToken: boolean
  readonly #calls: Calls
  readonly #unanswered = new Set<unknown>()
  #closed: Promise<void> | undefined

  constructor(starting: Starting, calls: Calls) {
    const { url, headers } = addressOf(starting)
    const hasToken = headers.has('authorization')
    super(url, {
      fetch: fetchIn(starting.options.environment),
      requestInit: { headers },
      redirectPolicy: 'same-origin',
      authProvider: hasToken ? undefined : signedIn(starting, url),
      onInsufficientScope: 'throw',
    })
    this.hasToken = hasToken
    this.#calls = calls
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
    return (this.#closed ??= within(PARTING_MS, this.terminateSession()).then(() => super.close()))
  }
}
