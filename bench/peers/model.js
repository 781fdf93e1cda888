// A model that answers at once: it calls for one command after another, and notes when it is asked and has answered.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { ResponseStream } from '../../src/main/sample/response-stream.ts'

/** With its line break, a command prints 1 KB. */
const DIGITS = 1023

function callCommand(reply, { tools }, step) {
  const text = `printf '%0${DIGITS}d\\n' ${step}`
  if (tools.some(({ name }) => name === 'exec_command')) reply.call('exec_command', { cmd: text })
  else reply.call('bash', { command: text })
}

function ran({ input }, step) {
  const result = input.findLast(({ type }) => type === 'function_call_output')
  return JSON.stringify(result ?? '').includes(String(step).padStart(DIGITS, '0'))
}

/** `atEnd` is called while the agent waits for its last answer. `faults` says which steps did not run. */
export async function startModel(steps, atEnd) {
  const requests = []
  const faults = []

  async function answer(incoming, http) {
    const bytes = await buffer(incoming)
    const askedAt = performance.now()
    if (!incoming.url.endsWith('/responses') || incoming.method !== 'POST') return http.writeHead(404).end()
    const body = JSON.parse(bytes)
    const step = requests.length
    if (step > 0 && !ran(body, step - 1)) faults.push(`the output of step ${step - 1} did not come back`)

    const reply = new ResponseStream(http, body.model)
    // A small count, so that no agent compacts its history.
    reply.usage = { inputTokens: 1000, cachedInputTokens: 0, outputTokens: 10 }
    if (step < steps) {
      callCommand(reply, body, step)
    } else {
      atEnd()
      const message = reply.message()
      message.write('Done.')
      message.close()
    }
    reply.finish('completed')
    requests.push({ bytes: bytes.length, askedAt, answeredAt: performance.now() })
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, http) => {
    answer(incoming, http).catch((error) => faults.push(error.message))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => server.close().closeAllConnections()
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests, faults, close }
}
