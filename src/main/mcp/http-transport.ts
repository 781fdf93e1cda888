import { isJSONRPCRequest, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { within } from '../system/waiting.ts'
import type { Calls } from './calls.ts'
import { fetchIn } from './fetching.ts'
import { addressOf, type Starting } from './launch.ts'
import { signedIn } from './oauth.ts'

const PARTING_MS = 500

/** The headers go to the server alone: the client follows no redirect to another origin. */
export function optionsFor(starting: Starting) {
  const { url, headers } = addressOf(starting)
  const hasToken = headers.has('authorization')
  const options = {
    fetch: fetchIn(starting.options.environment),
    requestInit: { headers },
    redirectPolicy: 'same-origin',
    authProvider: hasToken ? undefined : signedIn(starting, url),
  } as const
  return { url, hasToken, options }
}

/** Streamable HTTP. */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly hasToken: boolean
  readonly #calls: Calls
  readonly #unanswered = new Set<unknown>()
  #closed: Promise<void> | undefined

  constructor(starting: Starting, calls: Calls) {
    const { url, hasToken, options } = optionsFor(starting)
    super(url, { ...options, onInsufficientScope: 'throw' })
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
      options?.onRequestStreamEnd?.()
      if (this.#unanswered.delete(message.id)) call?.giveUp('the connection ended before it answered')
    }
    return super.send(message, { ...options, onRequestStreamEnd })
  }

  override close(): Promise<void> {
    return (this.#closed ??= within(PARTING_MS, this.terminateSession()).then(() => super.close()))
  }
}
