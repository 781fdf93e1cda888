import type { FetchLike } from '@modelcontextprotocol/client'
import { EnvHttpProxyAgent, fetch } from 'undici'
import type { Environment } from '../system/environment.ts'
import { MAX_MESSAGE, TOO_LARGE } from './faults.ts'

export interface Fetcher {
  fetch: FetchLike
  close(): Promise<void>
}

function sizeLimit(): TransformStream<Uint8Array, Uint8Array> {
  let room = MAX_MESSAGE
  return new TransformStream({
    transform(bytes, stream) {
      room -= bytes.length
      if (room < 0) throw new Error(TOO_LARGE)
      stream.enqueue(bytes)
    },
  })
}

/** Goes through the user's proxy. It has no timers: a stream is silent for as long as the user takes to answer. */
export function fetcherFor(environment: Environment): Fetcher {
  const read = (name: string): string => environment[name.toLowerCase()] || environment[name] || ''
  const exempt = read('NO_PROXY')
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: read('HTTP_PROXY'),
    httpsProxy: read('HTTPS_PROXY'),
    noProxy: exempt === '*' ? exempt : `localhost,127.0.0.1,[::1],${exempt}`,
    headersTimeout: 0,
    bodyTimeout: 0,
  })
  return {
    async fetch(url, { method, headers, body, signal, redirect } = {}) {
      const answer = await fetch(url, {
        method,
        headers: [...new Headers(headers)],
        body: typeof body === 'string' || body instanceof URLSearchParams ? String(body) : null,
        signal,
        redirect,
        dispatcher,
      })
      // The client tests for the built-in class.
      return new Response(answer.body?.pipeThrough(sizeLimit()), {
        status: answer.status,
        headers: [...answer.headers],
      })
    },
    close: () => dispatcher.destroy(),
  }
}
