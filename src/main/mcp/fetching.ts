import type { FetchLike } from '@modelcontextprotocol/client'
import type { Environment } from '../system/environment.ts'
import { patientFetch, proxyFor } from '../web/patient-fetch.ts'
import { MAX_MESSAGE, TOO_LARGE } from './faults.ts'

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

/** Unlike a model's, a server's HTTPS address goes through HTTP_PROXY where there is no HTTPS_PROXY. */
function withProxyForHttps(environment: Environment): Environment {
  const { https_proxy, HTTPS_PROXY, http_proxy, HTTP_PROXY } = environment
  return { ...environment, https_proxy: https_proxy || HTTPS_PROXY || http_proxy || HTTP_PROXY }
}

/** It has no timers: a stream is silent for as long as the user takes to answer. */
export function fetchIn(environment: Environment): FetchLike {
  const proxies = withProxyForHttps(environment)
  return async (url, { method, headers, body, signal, redirect } = {}) => {
    const text = typeof body === 'string' || body instanceof URLSearchParams ? String(body) : null
    const init = { method, headers: [...new Headers(headers)], body: text, signal, redirect }
    const answer = await patientFetch(proxyFor(url, proxies), url, init)
    // The client tests for the built-in class.
    return new Response(answer.body?.pipeThrough(sizeLimit()), { status: answer.status, headers: [...answer.headers] })
  }
}
